"""Each module here defines `command(draw) -> Command`, which makes one random command.

Leave out commands whose right answer is random or depends on the clock. Replies that may come in
any order are listed in compare.py.
"""
