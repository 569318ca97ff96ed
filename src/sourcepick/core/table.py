"""The transfer table: tasks with their attributes, and the measured benefit of pairs of them."""

from collections.abc import Sequence

import pandas as pd


class TransferTable:
    """``tasks``: column ``task``, then attributes. ``transfers``: ``source``, ``target``, ``benefit``, then more.

    Higher benefit is better, and repeated rows of a pair are repeats. ``gains`` says that benefits are gains over
    learning from scratch, not raw scores. ``descriptors`` names the further columns that models may use.
    """

    def __init__(
        self,
        tasks: pd.DataFrame,
        transfers: pd.DataFrame,
        *,
        gains: bool = False,
        descriptors: Sequence[str] = (),
    ) -> None:
        self.tasks = tasks
        self.transfers = transfers
        self.gains = gains
        self.descriptors = tuple(descriptors)
