import json
import math
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors import safe_open
from safetensors.torch import load, save_file

from reid import Matcher
from reid.features import build_feature
from reid.networks import losses
from reid.networks.augmentation import augment, splice
from reid.networks.batches import draw_batches
from reid.networks.checkpoints import Checkpoint
from reid.networks.export import export_onnx
from reid.networks.muon import orthogonalised
from reid.networks.network import Network, _early_strips, _strip_weights, mixed_precision
from reid.networks.optimiser import CLASSIFIER_RATE, Optimiser
from reid.networks.projection import fit_projection
from reid.networks.recipes import RECIPES, find_recipe
from reid.networks.training import train_network

SMALL = replace(
    RECIPES["embedder"],
    backbone="test_resnet",
    pretrained=False,
    size=(64, 32),
    dimensions=16,
    batch=32,
    epochs=3,
    learning_rate=3e-3,
)


def outfits(people, shots, seed=0):
    """Each person has two colours; the background and the grain change with each shot."""
    random = np.random.default_rng(seed)
    crops = np.empty((people, shots, 64, 32, 3))
    crops[:] = random.uniform(0, 255, (people, shots, 1, 1, 3))
    crops[:, :, 4:32, 11:21], crops[:, :, 32:, 11:21] = random.uniform(
        0, 255, (2, people, 1, 1, 1, 3)
    )
    crops += random.normal(0, 8, crops.shape)
    return crops.clip(0, 255).astype(np.uint8).reshape(-1, 64, 32, 3), np.arange(people).repeat(
        shots
    )


def rank1(vectors, people):
    distances = np.linalg.norm(vectors[:, None] - vectors, axis=2) + 1e9 * np.eye(len(people))
    return np.mean(people[distances.argmin(1)] == people)


@pytest.fixture(scope="module")
def trained():
    return train_network(replace(SMALL, epochs=14, augmentation=0.3), *outfits(64, 6))


def test_training_teaches_it_to_match_people_that_it_never_saw(trained):
    crops, people = outfits(20, 3, seed=1)
    assert rank1(crops.reshape(60, -1).astype(float), people) < 0.5
    assert rank1(trained.describe(crops), people) > 0.8


def test_int8_onnx_agrees_with_the_network_and_names_no_folder(trained, tmp_path):
    export_onnx(trained, tmp_path / "n.onnx", outfits(30, 2)[0], {"data": "outfits"})
    crops, _ = outfits(20, 3, seed=1)
    vectors = build_feature(str(tmp_path / "n.onnx")).transform(crops)
    assert np.einsum("ij,ij->i", vectors, trained.describe(crops)).min() > 0.95
    content = (tmp_path / "n.onnx").read_bytes()
    assert b"QuantizeLinear" in content
    assert b".py" not in content.replace(b"pytorch", b"")


def test_a_student_learns_its_teachers_ranking_even_from_wrong_labels(trained):
    crops, people = outfits(64, 6)
    wrong, recipe = (
        np.random.default_rng(0).permutation(people),
        replace(SMALL, epochs=12, augmentation=0.3, dimensions=None),
    )
    unseen, truth = outfits(50, 3, seed=1)
    alone, taught = (
        rank1(train_network(recipe, crops, wrong, teachers).describe(unseen), truth)
        for teachers in ([], [trained])
    )
    assert taught > alone + 0.2


@pytest.mark.parametrize(
    ("name", "instructions", "expected"),
    [
        ("AMD EPYC 9B45", ["avx512_bf16"], torch.bfloat16),
        ("AMD EPYC 7B13", ["avx2"], torch.float32),
        ("Intel Xeon", ["avx512_bf16", "amx_bf16"], torch.bfloat16),
        ("Intel Xeon", ["avx512_bf16"], torch.float32),
    ],
)
def test_bfloat16_is_used_only_where_it_is_faster(monkeypatch, name, instructions, expected):
    processor = {"cpu_name": name} | dict.fromkeys(instructions, True)
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: processor)
    with mixed_precision(torch.device("cpu")):
        assert (torch.eye(2) @ torch.eye(2)).dtype == expected


def test_a_stopped_training_resumes_to_the_same_weights(tmp_path):
    data, checkpoint, steps = outfits(16, 4), tmp_path / "state.safetensors", []

    def stop(done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train_network(SMALL, *data, checkpoint=checkpoint, progress=stop)
    resumed = train_network(SMALL, *data, (), checkpoint, lambda done, _: steps.append(done))
    assert steps == [3, 4, 5, 6]
    for network in (resumed, Checkpoint.load(checkpoint).network()):
        torch.testing.assert_close(
            network.cpu().backbone.state_dict(),
            train_network(SMALL, *data).cpu().backbone.state_dict(),
        )

    before = checkpoint.read_bytes()
    with pytest.raises(ValueError, match="other settings"):
        train_network(replace(SMALL, seed=1), *data, checkpoint=checkpoint)
    with pytest.raises(ValueError, match="other images"):
        train_network(SMALL, *outfits(16, 4, seed=1), checkpoint=checkpoint)
    assert checkpoint.read_bytes() == before
    checkpoint.write_text("notes")
    with pytest.raises(ValueError, match="no checkpoint"):
        train_network(SMALL, *data, checkpoint=checkpoint)


def test_a_checkpoint_of_format_1_resumes_with_the_settings_of_its_time(tmp_path):
    recipe, data = (
        replace(SMALL, optimiser="adamw", pooling_power=1, loss="softmax+triplet"),
        outfits(16, 4),
    )
    path = tmp_path / "old.safetensors"
    whole = train_network(recipe, *data, checkpoint=path)
    with safe_open(path, "pt") as file:
        about = json.loads(file.metadata()["retrace-checkpoint"]) | {"version": 1}
    del about["recipe"]["optimiser"], about["recipe"]["pooling_power"]
    save_file(load(path.read_bytes()), path, {"retrace-checkpoint": json.dumps(about)})
    resumed = train_network(recipe, *data, checkpoint=path)
    np.testing.assert_array_equal(resumed.describe(data[0]), whole.describe(data[0]))


def test_muon_moves_a_filter_about_equally_in_every_direction_and_keeps_a_trained_stem():
    network = Network(SMALL).to(memory_format=torch.channels_last).train()
    network.recipe = replace(SMALL, pretrained=True)
    classifiers = losses.Classifiers(4, network.channels, 8)
    stem, deep = next(network.backbone.parameters()), network.backbone.layer1[0].conv1.weight
    stem_before, deep_before = stem.detach().clone(), deep.detach().clone()
    optimiser = Optimiser(network, classifiers)
    for _ in range(2):  # a block's last scale starts at zero, so the first step misses its filters
        crops = torch.rand(8, 3, 64, 32)
        optimiser.descend(classifiers(network.branches(crops), torch.arange(8)), 1)
    steps = torch.linalg.svdvals((deep.detach() - deep_before).flatten(1))
    assert steps[0] < 2.5 * steps[-1]
    assert torch.equal(stem, stem_before)


@pytest.mark.parametrize("shape", [(8, 40), (40, 8)])
def test_orthogonalising_keeps_the_singular_vectors_and_evens_the_values(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    evened = orthogonalised(left * torch.logspace(0, 1.3, 8) @ right).float()
    np.testing.assert_allclose(left.T @ evened @ right.T, torch.eye(8), atol=0.35)


def test_cubic_pooling_by_hand():
    network = Network(replace(SMALL, parts=2))
    activations = torch.zeros(1, network.channels, 4, 2)
    activations[..., 0, 0] = 2
    pooled = network._pooled(activations)[0, :, 0].detach()
    np.testing.assert_allclose(pooled, [1, 2 ** (1 / 3), 0], atol=0.011)


def test_fine_tuning_begins_with_the_earlier_weights(trained):
    weights = {name: w for name, w in trained.state_dict().items() if "projection" not in name}
    earlier = Checkpoint(trained.recipe, "other people", 14, {"average": weights})
    gentle, (crops, people) = (
        replace(trained.recipe, epochs=1, learning_rate=1e-5, dimensions=None),
        outfits(20, 3, 1),
    )
    tuned, fresh = (train_network(gentle, *outfits(40, 4, 2), start=s) for s in (earlier, None))
    assert rank1(tuned.describe(crops), people) > 0.8 > rank1(fresh.describe(crops), people)
    larger = np.repeat(crops, 2, axis=1)
    taller = train_network(replace(gentle, size=(128, 32)), larger, people, start=earlier)
    assert taller.describe(larger).shape == tuned.describe(crops).shape
    with pytest.raises(ValueError, match="another network"):
        train_network(replace(gentle, parts=2), crops, people, start=earlier)


def test_training_leaves_the_callers_random_state_alone():
    before = torch.get_rng_state()
    train_network(replace(SMALL, epochs=1), *outfits(4, 2))
    assert torch.equal(torch.get_rng_state(), before)


def test_batches_hold_four_crops_of_different_people_and_repeat_none_without_need():
    people = np.array([0] * 9 + [1] * 4 + [2] * 2 + [3] * 5)[::-1]
    groups = draw_batches(people, 12, 50, np.random.default_rng(0)).reshape(50, 3, 4)
    assert all(len(set(batch)) == 3 for batch in people[groups[..., 0]])
    for group in groups.reshape(-1, 4):
        (person,) = set(people[group])
        assert len(set(group)) == min(4, sum(people == person))


def test_look_alikes_share_a_batch():
    people, families = np.arange(40).repeat(4), np.arange(40) // 4
    classifiers = losses.Classifiers(2, 10, 40)
    classifiers.weight.data += torch.eye(10)[:, families]
    look_alikes = classifiers.look_alikes()[:, :3]
    batches = draw_batches(people, 32, 20, np.random.default_rng(0), look_alikes)
    for drawn in people[batches[:, ::4]]:
        assert len(set(drawn)) == 8
        assert len(set(families[drawn])) == 2


def test_the_margin_by_hand():
    classifiers = losses.Classifiers(1, 2, 2)
    classifiers.weight.data = 5 * torch.eye(2)[None]
    # The cosines are 0.8 and 0.6, so the margin of 0.2 leaves a tie.
    loss = classifiers(torch.tensor([[[4.0, 3.0]]]), torch.tensor([0]), margin=True)
    assert loss.item() == pytest.approx(math.log(2), abs=1e-4)


def test_ide_learns_from_outputs_with_a_large_mean():
    torch.manual_seed(0)
    people = torch.arange(50).repeat(8)
    outputs = (5 + 0.2 * torch.randn(50, 512))[people, None]
    classifiers = losses.Classifiers(1, 512, 50)
    optimiser = torch.optim.AdamW(classifiers.parameters(), CLASSIFIER_RATE)
    for rows in torch.randperm(400).split(20):
        optimiser.zero_grad()
        classifiers(outputs[rows], people[rows]).backward()
        optimiser.step()
    assert classifiers(outputs, people) < math.log(50) / 2


def test_losses_by_hand():
    east, north = [1.0, 0.0], [0.0, 1.0]
    people = torch.tensor([0, 0, 1, 1])
    apart, mixed = torch.tensor([east, east, north, north]), torch.tensor([east, north] * 2)
    assert losses.contrastive_loss(apart, people) == pytest.approx(0, abs=1e-5)
    # Half of the matches are √2 apart; the strangers within the margin coincide.
    assert losses.contrastive_loss(mixed, people) == pytest.approx(1 + 1.2**2, abs=1e-2)
    assert losses.triplet_loss(apart, people) == pytest.approx(4 * math.exp(-16), rel=1e-2)
    assert losses.triplet_loss(mixed, people) == pytest.approx(16, abs=1e-3)
    assert losses.distilling_loss(apart, losses.cosines(apart)) == pytest.approx(0, abs=1e-6)
    assert losses.distilling_loss(mixed, losses.cosines(apart)) == pytest.approx(8, abs=0.05)


def test_the_projection_drops_what_varies_within_one_person():
    torch.manual_seed(0)
    people = torch.arange(200).repeat_interleave(5)
    clothes, light = torch.randn(200, 30)[people], 4 * torch.randn(1000, 2)
    last, early = 1e-3 * torch.randn(1000, 64), 7 + torch.cat([light, clothes], 1)
    projection = fit_projection(last, early, people, 2)
    projected = projection(torch.cat([last, early], 1)).detach()
    assert projected.mean(0).abs().max() < 1e-4
    assert torch.cat([projected, light], 1).T.corrcoef()[:2, 2:].abs().max() < 0.2


def test_strips_share_a_row_that_straddles_them():
    expected = [[1 / 3, 2 / 3, 0], [1 / 3, 1 / 3, 1 / 3], [1 / 3, 0, 2 / 3]]
    np.testing.assert_allclose(_strip_weights(3, 2), expected, rtol=1e-6)


def test_early_strips_weigh_the_middle_most_at_any_size():
    activations = torch.zeros(1, 2, 9, 6)
    activations[0, 0, :, :3], activations[0, 1, :, :1] = 1, 1  # half of the weight, and a tenth
    expected = np.repeat([0.5, 0.1], 8) ** 0.5
    strips = _early_strips(activations)[0]
    np.testing.assert_allclose(strips, expected / np.linalg.norm(expected), rtol=1e-5)


def test_augmentation_keeps_red_red_and_splicing_swaps_legs():
    torch.manual_seed(0)
    red = torch.tensor([0.7, 0.1, 0.1]).view(1, 3, 1, 1).expand(200, 3, 64, 32)
    colours = augment(red, 1.0).mean((2, 3))
    assert (colours.argmax(1) == 0).all()
    assert colours[:, 0].std() > 0.1
    assert torch.equal(augment(red, 0.0), red)
    spliced = splice(torch.arange(2.0).view(2, 1, 1, 1).expand(2, 3, 64, 32), 1)
    np.testing.assert_allclose(spliced[:, 0, [0, -1], 0], [[0, 1], [1, 0]], atol=1e-4)


@pytest.mark.parametrize(
    ("name", "length"), [("ide-caffenet", 4096), ("ide-resnet", 2048), ("siamese", 256)]
)
def test_the_papers_networks_fit_save_and_load(name, length, tmp_path):
    crops, people = outfits(4, 2)
    feature = build_feature(f"{name}@64x64", epochs=1, pretrained=False)
    with pytest.raises(ValueError, match="call fit first"):
        feature.transform(crops)
    matcher = Matcher(feature, "l2").fit(crops, people)
    vectors = matcher.describe(crops)
    assert vectors.shape == (8, length)
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1, rtol=1e-3)
    matcher.save(tmp_path / "m.zip")
    loaded = Matcher.load(tmp_path / "m.zip")
    assert loaded.names["feature"] == name
    assert np.einsum("ij,ij->i", loaded.describe(crops), vectors).min() > 0.98


def test_vgg_describes_with_fc7():
    with torch.device("meta"):
        assert Network(find_recipe("ide-vggnet", pretrained=False)).channels == 4096


@pytest.mark.parametrize("backbone", ["test_vit", "test_convnext", "test_efficientnet"])
def test_other_kinds_of_backbone_give_strips(backbone):
    network = Network(replace(SMALL, backbone=backbone, size=(96, 64)))
    assert network.branches(torch.rand(2, 3, 96, 64)).shape == (2, 4, network.channels)


def test_a_timm_model_is_a_feature_that_a_matcher_carries_whole(tmp_path, monkeypatch):
    import timm

    create, asked = timm.create_model, []

    def without_downloading(name, pretrained, **settings):
        asked.append(pretrained)
        return create(name, False, **settings)

    monkeypatch.setattr(timm, "create_model", without_downloading)
    matcher, crops = Matcher("timm:test_resnet@64x32"), outfits(2, 1)[0]
    vectors = matcher.describe(crops)
    matcher.save(tmp_path / "m.zip")
    np.testing.assert_array_equal(Matcher.load(tmp_path / "m.zip").describe(crops), vectors)
    assert asked == [True, False]
    with pytest.raises(ValueError, match="timm has no model 'nonesuch'"):
        build_feature("timm:nonesuch").transform(crops)
