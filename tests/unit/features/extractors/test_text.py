import pandas as pd
import pytest

from wedge_core.features.extractors import text

TEXTS_BY_SCRIPT = {
    "latin": (
        "This kettle changed my mornings, it boils fast and looks great on the counter",
        "this kettle changed my mornings - it boils FAST and looks great on my counter!! 😀",
        "This kettle broke in a week, it leaks and the lid rattles on the counter",
    ),
    "han": (
        "这个水壶非常好用烧水很快外观也很漂亮强烈推荐大家购买物流也很快",
        "这个水壶非常好用烧水很快外观也很漂亮。强烈推荐大家购买物流也超快",
        "质量太差了用了一个星期就坏了客服态度也不好不会再买",
    ),
    "cyrillic": (
        "Отличный чайник, закипает очень быстро и прекрасно смотрится на кухне",
        "ОТЛИЧНЫЙ чайник закипает очень быстро и прекрасно смотрится на кухне да",
        "Чайник сломался через неделю, крышка течёт и дребезжит",
    ),
}


@pytest.fixture(params=TEXTS_BY_SCRIPT)
def texts(request):
    """Normalized texts, where 2 is a near-duplicate of 0, 3 is unrelated and 4 is empty."""
    original, duplicate, unrelated = TEXTS_BY_SCRIPT[request.param]
    texts = [original, "Great!", duplicate, unrelated, "", "Great!"]
    return text.normalize_text(pd.Series(texts, dtype="str"))


def test_short_texts_get_no_signature(texts):
    indices, _ = text.compute_signatures(texts)
    assert indices.tolist() == [0, 2, 3]


def test_near_duplicates_form_one_cluster(texts):
    _, signatures = text.compute_signatures(texts)
    assert text.cluster_near_duplicates(signatures).tolist() == [0, 0, 1]


def test_near_duplicates_have_common_words(texts):
    counts = text.count_words(texts)
    assert (counts @ counts.T)[0, 2] >= 9


def test_empty_text_has_no_words(texts):
    assert text.count_words(texts)[[4]].sum() == 0
