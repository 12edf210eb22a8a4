"""Recognises a file's format from its first bytes."""

import re

import webencodings

HEAD_BYTES = 1 << 16
TABLE_SIGNATURE = b"\x93LOWDIM TABLE\x01"
_SAVE_AS_CSV = "Save its table as CSV, and send that."
# The formats that are known but not read: how each begins, what it is, and what to do.
_FOREIGN = {
    "xls": (rb"\xd0\xcf\x11\xe0", "an old (.xls) or password-protected workbook",
            "Save it as plain .xlsx or CSV."),
    "feather": (rb"ARROW1\0\0", "in Arrow's Feather format", "Save it as Parquet or CSV."),
    "pickle": (rb"\x80[\x02-\x05]", "a pickle, which is never opened",
               "Save it with numpy.save or as CSV."),
    "pdf": (rb"%PDF-", "a PDF document", _SAVE_AS_CSV),
    "png": (rb"\x89PNG", "a PNG image", "Save images as one .npy array, or a table as CSV."),
    "image": (rb"\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|BM....\0\0\0\0",
              "an image (JPEG, GIF, TIFF, WebP or BMP)",
              "Save images as one .npy array, or a table as CSV."),
    "rds": (rb"(?:RD[XAB][23]\n)|[XB]\n[\0\x02\x03]\0\0", "an R object (.rds or .RData)",
            "Save it as CSV with write.csv."),
    "sav": (rb"\$FL[23]", "an SPSS file (.sav)", _SAVE_AS_CSV),
    "dta": (rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\0", "a Stata file (.dta)", _SAVE_AS_CSV),
    "sas": (rb"\0{12}\xc2\xea\x81\x60|HEADER\ RECORD\*{7}", "a SAS file", _SAVE_AS_CSV),
    "sqlite": (rb"SQLite\ format\ 3", "an SQLite database", _SAVE_AS_CSV),
    "fcs": (rb"FCS[23]\.\d\ {4}", "a flow cytometry file (.fcs)", _SAVE_AS_CSV),
    "packed": (rb"7z\xbc\xaf|Rar!\x1a", "packed with 7-Zip or RAR",
               "Unpack it, or pack it as zip or gzip."),
    "markup": (rb"(?:\xef\xbb\xbf)?\s*<(?i:!doctype|html|\?xml)", "a web page or an XML document",
               "Download the data file itself, or save its table as CSV."),
    "lfs": (rb"version\ https://git-lfs", "a Git LFS pointer", "Get the data with git lfs pull."),
    "soft": (rb"\^(?:DATABASE|SERIES|DATASET|SAMPLE|PLATFORM)\ =", "in GEO's SOFT format",
             "Send the series matrix."),
    "vectors": (rb"\d+\ \d+\n\S+\ [^\0-\x08]{0,400}[\0-\x08]", "in word2vec's binary format",
                "Save it as text, with binary=False."),
}  # fmt: skip
REFUSALS = {name: f"The file is {what}. {remedy}" for name, (_, what, remedy) in _FOREIGN.items()}
REFUSALS["binary"] = (
    "The file is binary, in a format that is not known. Save it as CSV, .xlsx, Parquet or .npy."
)
# Zip archives that are documents, by a member that each has.
DOCUMENTS = {
    "xl/workbook.bin": "a binary workbook (.xlsb). Save it as .xlsx or CSV",
    "content.xml": "an OpenDocument file, such as .ods. Save it as .xlsx or CSV",
    "Index/Document.iwa": "a Numbers document. Save it as .xlsx or CSV",
    "word/document.xml": "a Word document. Save its table as CSV",
    "data.pkl": "a PyTorch file, which is never unpickled. Save it with numpy.save",
}
_BINARY = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9]1AY&SY",
    "xz": rb"\xfd7zXZ\0",
    "zstd": rb"\x28\xb5\x2f\xfd",
    "zip": rb"PK(?:\x03\x04|\x05\x06)",
    "tar": rb".{257}ustar(?:\0|\ \ \0)",
    "npy": rb"\x93NUMPY",
    "lowdim": rb"\x93LOWDIM",
    "parquet": rb"PAR1[\0\x15\x19]",
    "hdf5": rb"(?:.{512}|.{1024}|.{2048})?\x89HDF\r\n\x1a\n",
    "mat": rb".{124}(?:\0\x01IM|\x01\0MI)|[\0-\x34]\0\0\0.{8}[\0\x01]\0\0\0[\x02-\x40]\0\0\0",
    "idx": rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x08]",
    "mtx": rb"%%MatrixMarket",
} | {name: signature for name, (signature, _, _) in _FOREIGN.items()}
_TEXT = {
    # Bytes that are no text, and many control characters.
    "binary": r"""(?=[^\0\ufffd]{0,1000}+[\0\ufffd])
        (?:[^\x01-\x08\x0e-\x19]{0,1000}+[\x01-\x08\x0e-\x19]){9}""",
    # A header such as `[mm],[kg]` is not JSON. Whole lines of JSON behind comments count as JSON,
    # so that the refusal can name the comments.
    "json": r"""(?:\s*+(?:(?:\#|//)[^\n]*+|/\*(?s:.*?)\*/))++
            \s*+[\[{][^\n]*+(?<=[\[\]{},])\s*+(?:[\[{]|(?<=\ )"|\Z)
        |\s*+(?:\{\s*["}]|\[\s*+(?:[\[\]{"]|null|[-\d.eE+\s]++(?:,|\]\s*$)))""",
    "arff": r"(?:\s*+%[^\n]*+)*+\s*+(?i:@relation)\s",
    "gct": r"\#1\.[23]\s*\n\d+\s+\d+",
    "geo": r"\s*+!(?:Series|Sample|series_matrix)_",
    # Times of day look like its pairs, so some colon must come before other than minutes.
    "libsvm": r"""(?:\s*+(?:\#[^\n]*+|[-+\d.]++(?=[\ \t]*\n)))*+\s*+[-+\d.,eE]++[\ \t]++
        (?=(?s:.{0,4000}?):(?![0-5]\d(?![\d.])))
        (?:(?:qid|\d++):[-+\d.eEna]*+[\ \t]*+)++(?:[\n\#]|\d*\Z)""",
}
_BINARY_FORMAT = re.compile(
    b"|".join(b"(?P<%b>%b)" % (name.encode(), sign) for name, sign in _BINARY.items()),
    re.DOTALL | re.VERBOSE,
)
_TEXT_FORMAT = re.compile("|".join(f"(?P<{n}>{sign})" for n, sign in _TEXT.items()), re.VERBOSE)
_WORD2VEC = re.compile(r"\d+ (\d{1,9}) *\n[^ \t\n]+((?:[ \t]+[-+\d.eE]+)+)")


def recognise(head: bytes, encoding: str | None = None) -> str:
    """The format's name; `text` for a delimited table, and for whatever is unknown."""
    if binary := _BINARY_FORMAT.match(head):
        return str(binary.lastgroup)
    text = re.sub(r"\r\n?", "\n", webencodings.decode(head, encoding or "utf-8")[0])
    if known := _TEXT_FORMAT.match(text):
        return str(known.lastgroup)
    if vectors := _WORD2VEC.match(text):
        declared, seen = int(vectors[1]), len(vectors[2].split())
        is_cut_off = len(head) == HEAD_BYTES and text[vectors.end() :].strip(" \t") == ""
        if 1 < declared == seen or (is_cut_off and seen < declared):
            return "word2vec"
    return "text"
