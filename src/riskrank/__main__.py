import sys

from riskrank.cli import main

if __name__ == "__main__":
    sys.exit(main())
