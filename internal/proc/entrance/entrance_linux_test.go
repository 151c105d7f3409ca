package entrance

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

func TestNoImportDelaysItsInit(t *testing.T) {
	listing, err := exec.Command("go", "list", "-deps", ".").Output()
	if imports := strings.Fields(string(listing)); err != nil || !slices.Contains(imports, "syscall") || slices.Contains(imports, "unicode") {
		t.Errorf("it imports %v: %v", imports, err)
	}
}
