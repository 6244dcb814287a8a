package embedded

import "testing"

// ShrinkMemTables makes a small test rotate logs, flush and compact.
func ShrinkMemTables(t *testing.T) {
	usual := memTableSize
	memTableSize = 256 << 10
	t.Cleanup(func() { memTableSize = usual })
}
