import numpy as np
import pandas as pd
import pytest

from wedge_core.data.type_inference import infer_column_type

ROW_INDICES = np.arange(600)


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("Device ID", ROW_INDICES // 2, "link"),
        ("ip_address", [f"10.0.0.{index % 200}" for index in ROW_INDICES], "link"),
        ("E-mail", [f"{index}@example.org" for index in ROW_INDICES], "link"),
        ("card_number", 4 * 10**15 + ROW_INDICES, "link"),
        ("terminal_id", ROW_INDICES // 5, "link"),
        ("device", ["phone", "laptop"] * 300, "category"),
        ("device_type", [f"t{index % 30}" for index in ROW_INDICES], "category"),
        ("mcc", ROW_INDICES % 40, "category"),
        ("n_device", ROW_INDICES % 40, "number"),
        ("card_limit", ROW_INDICES * 100, "number"),
        ("signup", [f"2024-01-{1 + index % 28:02}" for index in ROW_INDICES], "date"),
        ("created_at", 1_700_000_000 + ROW_INDICES, "date"),
        ("reviewTime", [f"02 {1 + index % 28}, 2014" for index in ROW_INDICES], "date"),
        ("closing date", 45_000 + ROW_INDICES, "date"),
        ("opened", 45_000 + ROW_INDICES, "date"),
        ("response_time", 45_000 + ROW_INDICES, "number"),
        ("sender_bank_id", ROW_INDICES % 40, "category"),
        ("Fee (SAR)", ROW_INDICES % 40, "number"),
        ("alert_id", ROW_INDICES % 40, "nothing"),
        ("Amount Refunded", ROW_INDICES % 40, "nothing"),
        ("last", [f"n{index % 40}" for index in ROW_INDICES], "nothing"),
        ("reviewText", [f"fine {index}" for index in ROW_INDICES], "text"),
        ("transaction_id", ROW_INDICES, "event id"),
        ("full name", [f"n{index}" for index in ROW_INDICES], "nothing"),
        ("chargeback_date", [f"2024-01-{1 + index % 28:02}" for index in ROW_INDICES], "nothing"),
        *(
            (name, ROW_INDICES % 2, "nothing")
            for name in ("isFlaggedFraud", "target", "ISCHARGEBACK")
        ),
    ],
)
def test_column_type_is_inferred_from_name_and_cells(name, cells, expected):
    column_type, _ = infer_column_type(pd.Series(cells, name=name), is_event_column=True)
    assert column_type == expected
