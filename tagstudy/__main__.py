from tagstudy.cli import main

main(prog_name="tagstudy")
