// Trawl turns web sites and JSON APIs into typed tables.
package main

import (
	"os"

	"trawl/internal/cli"
)

func main() { os.Exit(cli.Main()) }
