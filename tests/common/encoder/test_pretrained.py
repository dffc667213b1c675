import shutil
import socket
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread
from time import monotonic

import pytest
import torch
from huggingface_hub import constants
from safetensors.torch import load_file, save_file
from torch.testing import assert_close
from transformers import BartConfig

from nlprepro.common.encoder import names
from nlprepro.common.encoder.encoder import Encoder
from nlprepro.common.errors import InputError


def test_a_saved_encoder_loads_again_in_silence(tiny_encoder, sample_texts, tmp_path, capfd):
    encoder = Encoder.load(tiny_encoder)
    texts = sample_texts["ko"][:5]
    expected = encoder.encode(encoder.tokenise(texts))
    encoder.save(tmp_path / "saved")
    again = Encoder.load(tmp_path / "saved")
    assert torch.equal(again.encode(again.tokenise(texts)), expected)
    assert "nlprepro_packed" not in (tmp_path / "saved" / "config.json").read_text()
    assert capfd.readouterr() == ("", "")


def drop_a_layer(folder):
    weights = load_file(folder / "model.safetensors")
    kept = {name: tensor.clone() for name, tensor in weights.items() if "layer.1" not in name}
    del weights
    save_file(kept, folder / "model.safetensors")


def become_bart(folder):
    BartConfig().save_pretrained(folder)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "config.json").unlink(), "no config.json"),
        (lambda folder: (folder / "config.json").write_text("{"), "Cannot load"),
        (lambda folder: (folder / "tokenizer.json").unlink(), "tokenizer"),
        (lambda folder: (folder / "model.safetensors").write_text("cut"), "Cannot load"),
        (drop_a_layer, "weights are missing"),
        (become_bart, "not like BERT"),
    ],
)
def test_a_bad_folder_gets_one_message(tiny_bert, tmp_path, damage, cause):
    folder = shutil.copytree(tiny_bert, tmp_path / "encoder")
    damage(folder)
    with pytest.raises(InputError, match=f"{cause}.*Give --encoder"):
        Encoder.load(folder)


def use_hub(monkeypatch, port):
    address = f"http://127.0.0.1:{port}"
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(constants, "ENDPOINT", address)
    template = address + "/{repo_id}/resolve/{revision}/{filename}"
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)


@pytest.mark.parametrize("name", ["nobody/nothing", "./no/such/folder", ""])
def test_an_unknown_encoder(monkeypatch, name):
    class EmptyHub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), EmptyHub) as server:
        Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        use_hub(monkeypatch, server.server_port)
        with pytest.raises(InputError, match="Give --encoder a Hugging Face name"):
            Encoder.load(name)
        server.shutdown()


def test_no_network_is_reported_at_once(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        use_hub(monkeypatch, closed.getsockname()[1])
        started = monotonic()
        with pytest.raises(InputError, match=r"out of reach.*--encoder DIR"):
            Encoder.load("nobody/nothing")
    assert monotonic() - started < 8


@pytest.mark.parametrize(
    "name",
    [
        names.SMALL_ENGLISH,
        names.SMALL_MULTILINGUAL,
        names.BERT_BASE,
        names.ROBERTA_BASE,
        "distilbert/distilbert-base-uncased",
    ],
)
def test_a_real_encoder(name, sample_texts):
    try:
        encoder = Encoder.load(name, precision="fp32")
    except InputError as error:
        if str(error).startswith("Cannot load"):
            raise
        pytest.skip(f"needs {name} from Hugging Face")
    assert encoder.max_length == 512
    texts = ["A short one.", "The parcel arrived late,  and the box was wet."]
    batch = encoder.tokenizer(texts, padding=True, return_tensors="pt")
    with torch.no_grad():
        expected = encoder.model(**batch).last_hidden_state[:, 0]
    tokens = encoder.tokenise(texts)
    assert_close(encoder.encode(tokens), expected, atol=1e-4, rtol=1e-4)
    encoder.precision = "bf16"
    assert torch.cosine_similarity(encoder.encode(tokens), expected).min() > 0.999

    ids = encoder.tokenise(["a [SEP] b </s> c<pad> <s>"]).ids[1:-1]
    assert not set(ids.tolist()) & set(encoder.tokenizer.all_special_ids)
    words = ["the", "unbelievably", "late", "parcel", "!"]
    tokens, [spans] = encoder.tokenise_words([words])
    assert [encoder.tokenizer.decode(tokens.ids[a:b]).strip() for a, b in spans] == words

    encoder.check_reads(sample_texts["en"])
    for foreign in (sample_texts["ko"], ["Доставка задержалась"], ["配送が遅れて箱も濡れていた"]):
        if name == names.SMALL_MULTILINGUAL:
            encoder.check_reads(foreign)
        else:
            with pytest.raises(InputError, match="cannot read"):
                encoder.check_reads(foreign)
