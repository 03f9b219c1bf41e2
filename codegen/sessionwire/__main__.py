from sessionwire.cli import main

main()
