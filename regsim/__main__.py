from regsim.cli import main

main()
