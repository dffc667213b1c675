"""What the text classifiers share: baselines, scores, the run and its report."""
