"""Where BertSum starts: a bare encoder and a head of one's own classify Korean comments.

The head gives one score for each class, and the largest wins. The comments are model-written and
model-labelled. Run: python examples/bertsum_comments.py [ENCODER]
"""

import sys

import torch
from torch import Tensor, nn

from nlprepro.common.encoder.encoder import Encoder
from nlprepro.common.encoder.names import SMALL_MULTILINGUAL

CLASSES = ("negative", "positive")
COMMENTS = {
    "국물이 진하고 정말 맛있어요.": 1,
    "사장님이 친절해서 또 오고 싶네요.": 1,
    "양이 넉넉해서 온 가족이 만족했습니다.": 1,
    "음식이 다 식어서 왔어요.": 0,
    "너무 비싸고 맛도 없습니다.": 0,
    "한 시간을 기다렸는데 주문이 틀렸네요.": 0,
}
NEW_COMMENTS = ["재료가 신선해서 아주 좋았어요.", "면이 불어서 도저히 못 먹겠어요."]


class Classifier(nn.Module):
    """With a sigmoid and binary cross-entropy, the same head would give several labels at once."""

    def __init__(self, encoder: Encoder) -> None:
        super().__init__()
        self.encoder, self.head = encoder, nn.Linear(encoder.width, len(CLASSES))

    def forward(self, comments: list[str]) -> Tensor:
        tokens = self.encoder.tokenise(comments)  # [CLS] tokens [SEP], for each comment
        vectors = self.encoder.pooled(tokens, range(len(comments)), "first")  # (comments, width)
        return self.head(vectors)  # (comments, classes)


def trained(encoder: str, rate: float = 2e-5, steps: int = 20) -> Classifier:
    torch.manual_seed(0)
    model = Classifier(Encoder.load(encoder)).train()
    model.encoder.model.get_input_embeddings().requires_grad_(False)  # most of the weights
    groups = [
        {"params": model.encoder.parameters()},
        {"params": model.head.parameters(), "lr": 1e-2},
    ]
    optimiser = torch.optim.Adam(groups, rate, fused=True)
    for _ in range(steps):
        optimiser.zero_grad()
        scores = model(list(COMMENTS))
        nn.functional.cross_entropy(scores, torch.tensor(list(COMMENTS.values()))).backward()
        optimiser.step()
    return model.eval()


if __name__ == "__main__":
    classifier = trained(sys.argv[1] if sys.argv[1:] else SMALL_MULTILINGUAL)
    for comment, own in zip(NEW_COMMENTS, classifier(NEW_COMMENTS).detach(), strict=True):
        print(f"{comment}  scores {own.numpy().round(2)}  {CLASSES[own.argmax()]}")
