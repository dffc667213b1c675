"""Figures of a classifier: training curves, the confusion matrix and t-SNE maps."""

from collections import Counter
from collections.abc import Mapping, Sequence

lazy import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.colors import PowerNorm
lazy from matplotlib.figure import Figure
lazy from matplotlib.ticker import PercentFormatter
lazy from sklearn.decomposition import PCA
lazy from sklearn.manifold import TSNE

from ..runs.figures import INK, PALETTE, class_style, new_figure, plain_label

MAX_NAMED_CLASSES = 24
"""Beyond this many classes, their names no longer fit on an axis or in a legend."""


def embed_2d(vectors: np.ndarray, seed: int) -> np.ndarray:
    """Map (n, width) vectors to (n, 2) points by t-SNE (van der Maaten and Hinton 2008)."""
    vectors = np.nan_to_num(np.asarray(vectors, dtype=np.float64), posinf=0, neginf=0)
    if len(vectors) < 2 or not np.ptp(vectors, axis=0).any():
        return np.zeros((len(vectors), 2))
    seed %= 2**32
    reduced = PCA(min(50, *vectors.shape), random_state=seed).fit_transform(vectors)
    reduced /= reduced[:, 0].std()
    plane = np.pad(reduced, ((0, 0), (0, 1)))[:, :2]
    if len(vectors) < 8:  # too few to have neighbourhoods
        return plane
    tsne = TSNE(
        perplexity=min(30, (len(vectors) - 1) / 3),
        init=plane * 1e-4,  # pyright: ignore[reportArgumentType]
        max_iter=500,
        random_state=seed,
    )
    return tsne.fit_transform(reduced)


def scatter_by_class(
    axes: Axes, points: np.ndarray, labels: Sequence[str], *, legend: bool = True
) -> None:
    """Draw (n, 2) points in their classes' styles, with a legend of the largest classes."""
    members = np.array(labels, dtype=object)
    size = float(np.clip(12_000 / max(len(points), 1), 4, 40))
    # Small classes come last, so that large ones do not cover them.
    counts = sorted(Counter(labels).items(), key=lambda item: (-item[1], item[0]))
    layers = [
        axes.scatter(
            *points[members == name].T,
            s=size,
            alpha=0.85,
            linewidths=0,
            label=plain_label(name),
            rasterized=True,
            **class_style(index),
        )
        for index, (name, _) in enumerate(counts)
    ]
    axes.set_axis_off()
    if legend and layers:
        is_cut = len(layers) > MAX_NAMED_CLASSES
        axes.legend(
            handles=layers[:MAX_NAMED_CLASSES],
            title=f"Largest {MAX_NAMED_CLASSES} of {len(layers)}" if is_cut else None,
            loc="center left",
            bbox_to_anchor=(1, 0.5),
            frameon=False,
            fontsize=9,
            markerscale=(50 / size) ** 0.5,
        )


def document_map(vectors: np.ndarray, labels: Sequence[str], seed: int) -> Figure:
    """Draw a t-SNE map of documents, coloured by class."""
    figure, axes = new_figure(9, 5.6)
    scatter_by_class(axes, embed_2d(vectors, seed), labels)
    return figure


def training_curves(history: Mapping[str, Sequence[float]]) -> Figure:
    """Draw the losses by epoch and, where there was validation, its accuracy beside them."""
    has_accuracy = bool(history.get("validation_accuracy"))
    figure, grid = new_figure(9, 3, columns=1 + has_accuracy, squeeze=False)
    loss, accuracy = grid[0, 0], grid[0, -1]
    for axes, key, name, colour in [
        (loss, "train_loss", "training", PALETTE[0]),
        (loss, "validation_loss", "validation", PALETTE[1]),
        (accuracy, "validation_accuracy", "validation", PALETTE[1]),
    ]:
        if values := history.get(key):
            marker = "o" if len(values) <= 20 else ""
            axes.plot(range(1, len(values) + 1), values, label=name, color=colour, marker=marker)
    for axes in grid.flat:
        axes.set_xlabel("Epoch")
        axes.locator_params("x", integer=True, min_n_ticks=1)
        axes.grid(axis="y", color="#e6eaee")
    loss.set_ylabel("Loss")
    loss.legend(frameon=False)
    if has_accuracy:
        accuracy.set_ylabel("Validation accuracy")
        accuracy.yaxis.set_major_formatter(PercentFormatter(1))
    return figure


def confusion_figure(counts: np.ndarray, classes: Sequence[str]) -> Figure:
    """Draw (true, predicted) counts, shaded by row share. Many classes are numbered from 1."""
    n = len(classes)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    names = [plain_label(name) for name in classes]
    is_named = n <= MAX_NAMED_CLASSES
    longest = max(map(len, names)) if is_named else 0
    side = min(2.4 + 0.3 * n + 0.08 * longest, 8)
    figure, axes = new_figure(side + 1.2, side)
    image = axes.imshow(
        shares,
        cmap="Blues",
        norm=PowerNorm(0.5, 0, 1),  # mistakes are small shares, and are what one looks for
        extent=(0.5, n + 0.5, n + 0.5, 0.5),
        interpolation="nearest",
    )
    axes.set(xlabel="Predicted class", ylabel="True class")
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    if not is_named:
        figure.colorbar(image, shrink=0.5, format=PercentFormatter(1)).outline.set_visible(False)
        return figure
    is_crowded = longest * n > 24
    slant = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    axes.set_xticks(range(1, n + 1), names, fontsize=9, **slant)
    axes.set_yticks(range(1, n + 1), names, fontsize=9)
    for row, column in np.argwhere(counts):
        axes.text(
            column + 1,
            row + 1,
            str(counts[row, column]),
            color="white" if shares[row, column] > 0.35 else INK,
            fontsize=10 if n <= 8 else 7,
            ha="center",
            va="center",
            in_layout=False,
        )
    return figure
