from harness.cli.app import start

start()
