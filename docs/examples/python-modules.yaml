name: python-modules
description: Each module of Python's standard library, with the functions that its page documents
source:
  url: https://docs.python.org/3/py-modindex.html
extract:
  selector: table.modindextable tr:has(a)
  fields:
    name: a code
    summary: td:last-child em
    _page: a::attr(href)
  follow:
    field: _page
    extract:
      fields:
        title: head > title
        functions: dl.py.function > dt:first-child .descname | list
key: [name]
