"""`python -m rtbeam`"""

from rtbeam.cli import main

if __name__ == "__main__":
    main()
