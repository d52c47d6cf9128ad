"""The names that version 1 matcher files hold. Users keep those files for good.

If a test here fails, keep the old name, or raise the version and convert old files on loading.
"""

import numpy as np
import pytest

from reid.parts import REGISTRIES, learned_state, settings_of

STRIPS = "strips overlap width"
CLUST = "clusters random_state"
DESCENT = "n_components sharpness negative_ratio max_iter random_state"
KERNEL = "kernel samples_ bandwidth_ coefficients_"
FULL_SPACE = "negative_ratio random_state axes_ gain_ extra_gains_"

VERSION_1 = {
    "feature": {
        **dict.fromkeys(["elf", "gbicov", "densecolorsift", "histlbp", "whos", "gog"], STRIPS),
        "gog-fusion": STRIPS,
        "lomo": f"{STRIPS} scales",
        "lomo-original": f"{STRIPS} scales",
        "ldfv": f"{STRIPS} random_state weights_ means_ variances_",
    },
    "metric": {
        "l2": "",
        "cosine": "",
        "wccn": "strength max_components mean_ axes_ shares_",
        "fda": "n_components shrinkage components_",
        "lfda": "n_components shrinkage neighbours components_",
        "mfa": "n_components ridge components_",
        "xqda": "ridge components_ is_negative_",
        "kissme": f"{FULL_SPACE} shrinkage negative_weight",
        "itml": f"{FULL_SPACE} strictness max_updates tolerance",
        "lmnn": "max_iter first_step growth components_",
        "prdc": "max_components negative_ratio max_iter tolerance random_state components_",
        "pcca": f"{DESCENT} components_",
        "ranksvm": "strictness max_iter tolerance random_state weights_",
        "svmml": "own_penalty cross_penalty max_iter "
        "mean_ scale_ bias_ own_gain_ cross_gain_ cross_ own_ axes_",
        "klfda-exp": f"{KERNEL} n_components shrinkage neighbours",
        "kmfa-exp": f"{KERNEL} n_components shrinkage",
        "kpcca-exp": f"{KERNEL} {DESCENT}",
        "rpcca-exp": f"{KERNEL} {DESCENT} penalty",
        "nfst-exp": KERNEL,
        "kcca-exp": "kernel shrinkage residual_trace random_state "
        "in_second_view_ cameras_ samples_ bandwidths_ coefficients_ offsets_",
    },
    "ranker": {
        "aver": "",
        "ahisd": f"{CLUST} variance",
        "rnp": f"{CLUST} regularisation",
        "srid": f"{CLUST} iterations",
        "isr": f"{CLUST} sparsity",
    },
}


@pytest.mark.parametrize(
    ("kind", "name"), [(kind, name) for kind, parts in VERSION_1.items() for name in parts]
)
def test_parts_still_take_what_version_1_stored(kind, name):
    part, random = REGISTRIES[kind][name](), np.random.default_rng(0)
    if kind == "feature":
        part.fit(random.integers(0, 256, (2, 40, 20, 3), np.uint8))
    if kind == "metric":
        part.fit(random.random((12, 5)), np.arange(12) // 2, np.arange(12) % 2)
    stored = set(VERSION_1[kind][name].split())
    learned = learned_state(part).keys() - {"n_features_in_", "n_iter_"}
    assert learned <= stored, "old files lack these attributes"
    assert stored - learned <= settings_of(part).keys(), "old files hold these names"
