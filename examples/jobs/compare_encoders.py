"""Compare encoders on a treebank: compare_encoders.py my.conllu figure.pdf ENCODER..."""

import sys

from nlprepro import save_figure
from nlprepro.probing import LayerProbe, load_tasks
from nlprepro.probing.figures import depth_profile_figure

treebank, figure, *encoders = sys.argv[1:]
tasks = load_tasks(treebank)
models = [LayerProbe(encoder=encoder).fit(tasks) for encoder in encoders]
metrics = {model.encoder_name_: model.metrics_ for model in models}
save_figure(depth_profile_figure(metrics), figure)
for name, by_task in metrics.items():
    print(name, {task: round(own["f1_by_layer"][-1], 3) for task, own in by_task.items()})
