"""TF-IDF vectors and MinHash near-duplicate detection, for text in any script."""

import numba
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from wedge_core.data.id_index import to_arrow_strings

_WORD_BUCKET_COUNT = 2**15
# These scripts have no spaces between words, so each character is a token.
_UNSPACED_CHARACTER = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}])"
# Lengths are in UTF-8 bytes, which carry about the same information in every script.
_SHINGLE_BYTES = 6
# Shorter texts, such as "Great product", are equal by coincidence.
_MIN_TEXT_BYTES = 36
_HASH_COUNT = 32
_MIN_SIMILARITY = 0.6


def normalize_text(texts: pd.Series) -> pa.Array:
    """Remove the differences that a copy may have: letter case, punctuation, emoji and spacing."""
    lowercase = pc.utf8_lower(pc.utf8_normalize(to_arrow_strings(texts).combine_chunks(), "NFKC"))
    return pc.utf8_trim_whitespace(pc.replace_substring_regex(lowercase, r"[^\pL\pN\pM]+", " "))


def count_words(normalized_texts: pa.Array) -> sp.csr_array:
    """Return counts of shape (texts, buckets). Hashing gives a word one column in all datasets."""
    tokens = pc.utf8_split_whitespace(
        pc.replace_substring_regex(normalized_texts, _UNSPACED_CHARACTER, r" \1 ")
    )
    words = tokens.flatten().dictionary_encode()
    vocabulary = words.dictionary.to_numpy(zero_copy_only=False)
    word_indices = words.indices.to_numpy()
    rows = pc.list_parent_indices(tokens).to_numpy()
    columns = (pd.util.hash_array(vocabulary) % _WORD_BUCKET_COUNT)[word_indices]
    weights = (vocabulary != "").astype(np.float32)[word_indices]
    return sp.csr_array((weights, (rows, columns)), (len(normalized_texts), _WORD_BUCKET_COUNT))


def compute_idf(counts: sp.csr_array) -> np.ndarray:
    """Return each word's inverse document frequency, or 0 if it is in fewer than two texts."""
    text_counts = np.bincount(counts.indices, minlength=_WORD_BUCKET_COUNT)
    idf = np.log((1 + counts.shape[0]) / (1 + text_counts))
    return (idf * (text_counts > 1)).astype(np.float32)


def compute_tfidf(counts: sp.csr_array, idf: np.ndarray) -> sp.csr_array:
    """Weight the logarithms of `counts` by `idf`, and normalize each row to unit length."""
    weights = sp.csr_array(counts.log1p() @ sp.diags_array(idf))
    return sp.csr_array(sp.diags_array(1 / (np.sqrt((weights**2).sum(1)) + 1e-9)) @ weights)


def compute_signatures(normalized_texts: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices of the long enough texts, and their MinHash signatures (Broder, 1997)."""
    is_long = pc.greater_equal(pc.binary_length(normalized_texts), _MIN_TEXT_BYTES)
    _, offsets, content = normalized_texts.filter(is_long).buffers()
    indices = np.flatnonzero(is_long.to_numpy(zero_copy_only=False))
    rng = np.random.default_rng(0)
    multipliers = rng.integers(2**31, size=_HASH_COUNT, dtype=np.uint32) * 2 + 1
    return indices, _compute_minhashes(
        np.frombuffer(offsets or bytes(8), np.int64)[: len(indices) + 1].copy(),
        np.frombuffer(content or b"", np.uint8).copy(),
        multipliers,
    )


def cluster_near_duplicates(signatures: np.ndarray) -> np.ndarray:
    """Return a cluster index for each text; texts that share most shingles have the same one.

    Each text is compared with the first text of its bucket in each band of four hashes.
    """
    pairs = [np.zeros((2, 0), int)]
    for band in signatures.view(np.uint64).T:
        buckets = pd.factorize(band)[0]  # Numbered in order of first appearance.
        first_texts = np.flatnonzero(np.diff(np.maximum.accumulate(buckets), prepend=-1))
        texts = np.flatnonzero(first_texts[buckets] != np.arange(len(band)))
        candidates = first_texts[buckets[texts]]
        pairs.append(np.array([texts, candidates])[:, _is_similar(signatures, texts, candidates)])
    edges = np.hstack(pairs)
    adjacency = sp.coo_array((np.ones(edges.shape[1]), tuple(edges)), (len(signatures),) * 2)
    return connected_components(adjacency, directed=False)[1]


@numba.njit(cache=True, nogil=True)
def _is_similar(signatures: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    match_counts = np.zeros(len(left), np.uint8)
    for pair in range(len(left)):
        for index in range(_HASH_COUNT):
            match_counts[pair] += signatures[left[pair], index] == signatures[right[pair], index]
    return match_counts >= _MIN_SIMILARITY * _HASH_COUNT


@numba.njit(cache=True, nogil=True)
def _compute_minhashes(
    offsets: np.ndarray, content: np.ndarray, multipliers: np.ndarray
) -> np.ndarray:
    signatures = np.empty((len(offsets) - 1, _HASH_COUNT), np.uint16)
    minima = np.empty(_HASH_COUNT, np.uint32)
    window_mask = np.uint64(256**_SHINGLE_BYTES - 1)
    for text in range(len(signatures)):
        minima[:] = 0xFFFFFFFF
        window = np.uint64(0)
        for offset in range(offsets[text], offsets[text + 1]):
            window = (window << np.uint64(8) | np.uint64(content[offset])) & window_mask
            if offset + 1 - offsets[text] >= _SHINGLE_BYTES:
                shingle_hash = np.uint32(window * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32))
                for index in range(_HASH_COUNT):
                    minima[index] = min(minima[index], np.uint32(shingle_hash * multipliers[index]))
        for index in range(_HASH_COUNT):
            signatures[text, index] = minima[index] & 0xFFFF
    return signatures
