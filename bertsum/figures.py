"""BertSumExt's figures."""

from collections.abc import Mapping, Sequence

lazy from matplotlib.figure import Figure

from ..common.runs.figures import class_style, new_figure, plain_label


def positions_figure(shares: Mapping[str, Sequence[float]]) -> Figure:
    """Figure 2 of Liu and Lapata 2019: where in the document each system's picks lie."""
    figure, axes = new_figure()
    used = max(n for own in shares.values() for n, share in enumerate(own, 1) if share or n == 1)
    for number, (name, own) in enumerate(shares.items()):
        percents = [100 * share for share in own[:used]]
        axes.plot(range(1, used + 1), percents, label=plain_label(name, 40), **class_style(number))
    axes.set(xlabel="Position of the sentence", ylabel="Share of the picks (%)", ylim=(0, None))
    axes.xaxis.get_major_locator().set_params(integer=True)
    axes.legend(frameon=False)
    return figure
