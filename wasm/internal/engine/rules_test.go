package engine

import "testing"

// The engine's behaviour is tested through its ABI in tests/.

func TestHostsThatNestChildren(t *testing.T) {
	for version, want := range map[string]bool{"1": true, "1.19.5": true, "2.2.5": true, "2.3.0": false, "2.10.1": false, "3.0.0": false, "local": false} {
		if got := traitsOf(version).nests; got != want {
			t.Errorf("%s: got %v, want %v", version, got, want)
		}
	}
}
