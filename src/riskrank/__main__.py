from riskrank.cli import run

if __name__ == "__main__":
    run()
