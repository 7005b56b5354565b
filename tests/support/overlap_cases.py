"""Pairs of overlapping exports, and the amounts that remain when they are merged.

A case is the extra column, the rows of both exports and the expected amounts. An ambiguous case
has two lists of amounts: for `on_conflict="replace"` and for `on_conflict="append"`.
"""

HEADER = "from,to,amount,time"

ID_CASES = {
    "free-text reference": (
        "Reference",
        "a,b,9,1,RENT / c,d,5,2,loan / c,d,4,3,loan",
        "a,b,9,31,RENT / c,d,1,32,loan",
        [1, 4, 5, 9, 9],
    ),
    "standing order's reference": ("Ref", "a,b,9,1,FLAT-12", "a,b,9,31,FLAT-12", [9, 9]),
    "placeholder id": (
        "txn_id",
        "a,b,9,1,N/A / c,d,5,2,7",
        "a,b,8,31,N/A / c,d,1,32,8",
        [1, 5, 8, 9],
    ),
    "zero as id": ("txn_id", "a,b,9,1,0", "a,b,8,31,0", [8, 9]),
    "empty id": ("tx_id", "a,b,10,1,", "a,b,99,2,", [10, 99]),
    "restarting row number": (
        "No.",
        "a,b,1,1,1 / a,b,2,2,2",
        "a,b,3,3,1 / a,b,4,4,2",
        [1, 2, 3, 4],
    ),
    "row number named as an id": (
        "transaction_id",
        "a,b,1,1,1 / a,b,2,2,2",
        "a,b,3,3,1",
        [1, 2, 3],
    ),
    "row number with overlap": (
        "id",
        "a,b,1,1,1 / a,b,2,2,2 / a,b,3,3,3",
        "a,b,2,2,1 / a,b,3,3,2 / a,b,4,4,3",
        [1, 2, 3, 4],
    ),
    "distinct order ids": (
        "order_id",
        "a,b,9,1,o1 / c,b,5,1,o2",
        "a,b,9,1,o3 / c,b,6,2,o4",
        [5, 6, 9, 9],
    ),
    "distinct receipt numbers": ("Receipt No", "a,b,9,1,501", "a,b,9,1,502", [9, 9]),
    "two legs of one id": ("tx_id", "a,b,10,1,t1", "a,b,10,1,t1 / a,b,20,1,t1", [10, 20]),
    "corrected amount": ("tx_id", "a,b,5,1,t1 / a,c,7,1,t2", "a,b,5,1,t3 / a,c,8,1,t2", [5, 5, 8]),
    "corrected time": ("tx_id", "a,b,5,1,t1", "a,b,5,9,t1", [5]),
    "cumulative ids from 1, two cells corrected": (
        "tx_id",
        "a,b,1,1,1 / a,c,2,2,2 / a,d,3,3,3",
        "a,b,1,1,1 / a,c,2,2,2 / a,d,4,5,3",
        [1, 2, 4],
    ),
    "one receipt number in two stores": ("receipt_no", "a,b,1,1,1001", "c,d,2,1,1001", [1, 2]),
    "cumulative ids from 1": (
        "tx_id",
        "a,b,1,1,1 / a,b,2,2,2",
        "a,b,1,1,1 / a,b,7,2,2 / a,b,3,3,3",
        [1, 3, 7],
    ),
}
CASES_WITHOUT_ID = {
    "true repeat": ("", "a,b,5,1", "a,b,5,1 / a,b,5,1 / a,b,5,2", [5, 5, 5]),
    "another payer": ("", "a,b,10,1", "c,b,10,1", [10, 10]),
    "another card": ("card", "a,b,10,1,visa", "a,b,10,1,amex", [10, 10]),
    "link filled in later": ("card", "a,b,10,1, / a,b,7,1,x", "a,b,10,1,y", [7, 10]),
    "late posting": (
        "",
        "a,b,3,1 / a,b,3,2 / c,d,1,3 / e,f,2,4 / a,d,6,4",
        "c,f,9,1 / a,b,3,5",
        [1, 2, 3, 3, 3, 6, 9],
    ),
    "seconds lost": (
        "",
        "a,b,1,2025-01-13 10:00:07 / c,d,2,2025-01-14 10:00:31",
        "a,b,1,1/13/2025 10:00 / c,d,2,1/14/2025 10:00 / g,h,4,1/15/2025 10:00",
        [1, 2, 4],
    ),
    "seconds regained": (
        "",
        "a,b,1,2025-01-13 10:00 / c,d,2,2025-01-14 10:00",
        "a,b,1,2025-01-13 10:00:07 / g,h,4,2025-01-15 10:00:09",
        [1, 2, 4],
    ),
    "genuine midnight": (
        "",
        "a,b,1,2025-01-13 00:00:00 / c,d,2,2025-01-13 09:00:01",
        "c,d,2,2025-01-13 09:00:01 / a,b,1,2025-01-13 10:00:07",
        [1, 1, 2],
    ),
    "burst across two files": (
        "",
        "c,d,2,2025-01-13 09:00:01 / a,b,1,2025-01-13 10:00:03",
        "a,b,1,2025-01-13 10:00:07",
        [1, 1, 2],
    ),
}
AMBIGUOUS_CASES = {
    "amount differs": ("", "a,b,5,1 / a,c,7,2", "a,b,5,1 / a,c,8,2", [5, 8], [5, 7, 8]),
    "payee differs": ("", "a,b,5,1 / a,c,7,2", "a,b,5,1 / a,d,7,2", [5, 7], [5, 7, 7]),
    "payee differs under one id": ("tx_id", "a,c,7,2,t2", "a,d,7,2,t2", [7], [7, 7]),
    "ids regenerated": (
        "tx_id",
        "a,b,5,1,t1 / a,c,7,2,t2",
        "a,b,5,1,t8 / a,c,7,2,t9",
        [5, 7],
        [5, 5, 7, 7],
    ),
    "time split by two exports": (
        "",
        "a,b,5,1 / c,d,6,1",
        "a,b,5,1 / e,f,7,1",
        [5, 6, 7],
        [5, 5, 6, 7],
    ),
    "instalment": ("Reference", "a,b,50,1,INV-7", "a,b,25,1,INV-7", [25], [25, 50]),
    "refund under its sale's id": ("tx_id", "a,b,20,1,t1", "a,b,-20,3,t1", [-20], [-20, 20]),
    "renamed when posted": (
        "tx_id",
        "a,SQ *CAFE,5,1,t1 / b,c,20,1,t2",
        "a,Cafe,5,3,t1 / b,c,20,3,t2",
        [5, 20],
        [5, 5, 20],
    ),
    "true repeat posted late": (
        "",
        "a,b,2,2025-03-01 / c,d,3,2025-03-02 / e,f,4,2025-03-02",
        "a,b,2,2025-03-01 / g,h,9,2025-03-03",
        [2, 3, 4, 9],
        [2, 2, 3, 4, 9],
    ),
    "one resemblance pairs nobody else": (
        "",
        "ann,cafe,4,1 / bob,bus,2,1 / c,d,7,1 / e,f,8,1 / g,h,9,1",
        "ann,cafe,6,1 / zed,bus,2,1 / cy,gas,31,2",
        [2, 2, 6, 7, 8, 9, 31],
        [2, 2, 4, 6, 7, 8, 9, 31],
    ),
    "memo differs": ("memo", "a,b,5,1,first half", "a,b,5,1,second half", [5], [5, 5]),
}
