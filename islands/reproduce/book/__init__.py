"""The book: every notebook, figure and page of the docs as one static site."""
