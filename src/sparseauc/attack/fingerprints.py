"""Check that the searches of a table attacked one network. Needs no torch.

Fine-tuning magnifies rounding, so two machines train two networks from the same seed. A search
therefore stores its network's logit gaps on the first tuning images as a fingerprint.
"""

import numpy as np

from sparseauc.core.artifacts import read_metadata, read_table
from sparseauc.core.errors import InputError

FINGERPRINT_IMAGES = 64
# The largest difference between two logit gaps that counts as rounding.
ROUNDING = 0.01


def network_difference(search: str, clean: str) -> float:
    """How far a search's fingerprint lies from the `clean` scores of the table's network.

    The result is NaN for a search that was stored without a fingerprint.

    Raises
    ------
    InputError
        If the difference is more than rounding.
    """
    fingerprint = read_metadata(search).get("fingerprint")
    if fingerprint is None:
        return np.nan
    scores = read_table(clean).to_pandas()
    expected = scores.loc[scores["split"] == "tune", "gap"].to_numpy()[:FINGERPRINT_IMAGES]
    same_images = len(fingerprint) == len(expected)
    difference = np.abs(expected - fingerprint).max() if same_images else np.inf
    if not difference <= ROUNDING:
        raise InputError(
            f"{search}: this search attacked another network than the one in {clean}. Their logits "
            f"differ by {difference:.2g}, and rounding explains at most {ROUNDING}. Delete the "
            f"search to run it again, or see docs/attacks.md on sharing a run among machines."
        )
    return float(difference)
