"""Four policies, which every form of file must give."""

from riskrank.inputs.loading import open_book
from riskrank.settings import Settings

CLEAN = "id,loss,exposure,p,region\n1,0,0.5,10.25,Zürich\n2,1200.5,1,30,O'Neil\n3,0,0.25,20,NA\n4,70,1,5,O'Neil\n"
DATA = {
    "loss": [0, 1200.5, 0, 70],
    "exposure": [0.5, 1, 0.25, 1],
    "p": [10.25, 30, 20, 5],
    "region": ["Zürich", "O'Neil", "NA", "O'Neil"],
}
SHEET = [list(DATA), *map(list, zip(*DATA.values(), strict=True))]


def load(source, **options):
    columns = {"loss": "loss", "exposure": "exposure", "predicted": ("p",), "by": ("region",)}
    with open_book(source, Settings(target="pure-premium", **columns | options)) as book:
        return book


def assert_clean(book):
    data, levels = book.rows.data, book.segments[0].levels
    assert [data[key].tolist() for key in ("actual", "exposure", "model_0")] == list(DATA.values())[:3]
    assert [levels[int(code)] for code in data["segment_0"]] == DATA["region"]
