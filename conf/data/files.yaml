# Your own labelled documents: data.path=FILE or FOLDER (see docs/reference/file-formats.md).
_target_: pipeline.corpora.files.read_files
path: null             # or a list, as [inbox.csv,round1.csv]
test_path: null
label_path: null       # labels in a file of their own, line for line
test_label_path: null
unlabelled_path: null  # more documents with no labels, for drn_semi, bayes_semi and embed_semi
columns: null          # a list of columns of numbers or categories, to learn from beside the text
ignore: null           # columns that must not be taken for the text, the label or the id
answers: null          # a column, or a list, of another system's answers
side: null             # a column that says train or test
group: null            # a column, such as a customer, whose documents must stay together
time: null             # a column of dates, for split=time
date_order: null       # dmy, mdy or ymd, where dates such as 03/04/2025 leave it open

# Each of these is worked out from the file while it is null.
text: null             # a column's name or number; of a list, the first is the title
label: null            # a column's name or number, or a list of 0/1 columns
id: null
format: null           # csv, tsv, xlsx, json, jsonl, parquet, fasttext or arff
encoding: null
separator: null        # comma, tab, semicolon, pipe or any one character
header: null           # true, false or the header's line number
sheet: null
label_separator: null  # what parts several labels in a cell, or none
empty_labels: null     # what [] or an empty cell means: no_class or unlabelled
