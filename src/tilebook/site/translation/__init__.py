"""Build the English source in another language, from gettext catalogues of its text.

`blocks` and `markup` find the text in Markdown and in HTML, `messages` says what of it a translator
may not touch, and `translator` looks it up in `catalogues`. `editions` runs the builds.
"""
