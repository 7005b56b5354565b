import pytest

from tests.support.datasets import catch_question, generate_csv, list_events, load_csv_text


@pytest.mark.parametrize(
    ("header", "row_template", "expected"),
    [
        ("reviewerID,asin,overall", "u{mod29},p{mod13},5", "reviews reviewerID asin"),
        (
            "review_id,user_id,business_id,stars",
            "{unique},u{mod29},b{mod7},4",
            "reviews user_id business_id",
        ),
        (
            "amount,nameOrig,oldbalanceOrg,nameDest",
            "1,c{mod29},2.5,c{mod13}",
            "transactions nameOrig nameDest",
        ),
        ("receiver,sender,value", "c{mod29},c{mod13},1", "transactions sender receiver"),
        ("收款账号,付款账号,交易金额", "c{mod29},c{mod13},1", "transactions 付款账号 收款账号"),
        ("customer,card,destination", "u{mod29},k{mod13},", "cards customer card"),
        (
            "client_id,merchant,amount,target",
            "u{mod29},m{mod13},1,{mod2}",
            "cards client_id merchant",
        ),
        ("source,target", "{mod29},{mod13}", "graph source target"),
        ("left,right,weight", "{mod29},{mod13},{mod7}", "graph left right"),
        ("Source,Target,Type", "{mod29},{mod13},Undirected", "graph Source Target"),
        (
            "credit_acct,debit_acct,amount",
            "c{mod29},c{mod13},1",
            "transactions debit_acct credit_acct",
        ),
        ("from_bank,to_bank,from,to", "b1,b1,c{mod29},c{mod13}", "transactions from to"),
        ("source,user_id,merchant,amount", "s{mod2},u{mod29},m{mod13},1", "cards user_id merchant"),
        (
            "seller_message,customer,card_id,amount",
            "Done,u{mod29},k{mod13},1",
            "cards customer card_id",
        ),
        (
            "from_name,from_id,to_name,to_id",
            "n{mod29},{mod29},n{mod13},{mod13}",
            "transactions from_id to_id",
        ),
        ("emisor,receptor,rating", "c{mod29},c{mod13},1", "transactions emisor receptor"),
    ],
)
def test_endpoints_are_inferred_from_names_and_cells(header, row_template, expected):
    schema = load_csv_text(generate_csv(header, row_template)).schema
    assert [*schema.source, *schema.target] == expected.split()[1:]
    assert schema.kind == expected.split()[0]


@pytest.mark.parametrize(
    ("header", "row_template", "expected"),
    [
        ("user_id,customer_id,merchant", "u{mod29},c{mod11},m{mod13}", (["user_id"], ["merchant"])),
        ("customer,segment,amount", "u{mod29},s{mod13},1", (["customer"], ["segment"])),
        ("Name,Location,Debit,Credit", "shop {mod29},town {mod13},1,", ([], ["Name"])),
        ("user,film", "u{mod7},f{unique}", (["user"], ["film"])),
        ("Description,Category,Amount", "shop {mod29},k{mod2},1", ([], ["Description"])),
        ("Payee,Account number,Amount", "shop {mod13},{mod13},1", ([], ["Payee"])),
    ],
)
def test_doubtful_endpoints_are_asked_about(header, row_template, expected):
    text = generate_csv(header, row_template)
    options = [choice.options for choice in catch_question(text).choices]
    answer = dict(zip(("source", "target"), expected, strict=True))
    assert answer in options
    assert len(load_csv_text(text, **answer, direction="").event_store) == 60


def test_repeated_name_takes_its_end_and_its_bank_from_the_column_before():
    dataset = load_csv_text("To Bank,Account,From Bank,Account,Amount\nx,1,y,1,5\ny,2,x,1,6\n")
    assert list_events(dataset) == ["x/1>y/2", "y/1>x/1"]


def test_account_is_qualified_by_every_level_that_tells_two_apart():
    header = "from_bank,from_branch,from_account,to_bank,to_branch,to_account"
    dataset = load_csv_text(f"{header}\nx,1,7,y,1,7\nx,2,7,x,1,7\n")
    assert list_events(dataset) == ["x/1/7>y/1/7", "x/2/7>x/1/7"]


def test_account_number_that_is_unique_across_banks_stays_as_given():
    text = "from_bank,from_account,to_bank,to_account\nx,1,y,2\ny,2,x,3\n"
    assert list_events(load_csv_text(text)) == ["1>2", "2>3"]


def test_customer_at_two_banks_is_asked_about():
    text = "sender,sender_bank,receiver,receiver_bank\na,x,b,x\nb,x,a,y\n"
    readings = [load_csv_text(text, **choice.options) for choice in catch_question(text).choices]
    assert [list_events(dataset) for dataset in readings] == [
        ["a>b", "b>a"],
        ["x/a>x/b", "x/b>y/a"],
    ]


def test_customer_without_the_shared_value_is_kept_and_tied_to_nobody():
    dataset = load_csv_text("customer,device\na,d1\nb,d1\nc,\ne,N/A\n")
    assert list_events(dataset) == ["a>d1", "b>d1", "c>no device: c", "e>no device: e"]
    assert dataset.schema.terminology.item == "device"


def test_unnamed_numeric_ids_beside_a_rating_are_asked_about():
    question = catch_question(generate_csv("a,b,rating", "{mod29},{mod13},{mod3}"))
    assert [choice.options["kind"] for choice in question.choices] == ["reviews", "transactions"]
