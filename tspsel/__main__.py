from tspsel.cli import main

main()
