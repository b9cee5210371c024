source:
  urls: []
  links: {allow: '\.html$'}
extract:
  fields:
    url: page:url
    title: head > title
    functions: dl.py.function > dt::attr(id) | list
runtime: {workers: 8, rate_limit: 0}
