import pytest
import torch

from nlprepro import InputError
from nlprepro.probing import load_tasks
from nlprepro.probing.proposer import Habits, Proposer
from nlprepro.probing.traces import split_words


def test_titles_and_initials_keep_their_full_stops():
    words = ["Mr.", "Lee", "did", "n't", "see", "the", "U.S.", "first", "."]
    assert split_words("Mr. Lee didn't see the U.S. first.") == words


def test_a_mention_is_not_paired_with_itself():
    [task] = load_tasks("sample", "coref").tasks
    assert Proposer(4, Habits.of(task)).propose(torch.zeros(1, 4)) == []


def test_a_txt_file_is_told_which_endings_are_read(tmp_path):
    (tmp_path / "trees.txt").write_text("1\tHi\thi\tINTJ\t_\t_\t0\troot\t_\t_\n")
    with pytest.raises(InputError, match=r"\.conllu"):
        load_tasks(str(tmp_path / "trees.txt"))
