package sim

import (
	"crypto/sha256"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"testing"
)

var recordTo = flag.String("record", "", "write to this file a digest of each seed's effects and file operations; with -seed, all of them")

// transcripts shows whether two versions of the engine behave alike. The function that it returns takes one seed's run.
func transcripts(t *testing.T) func(seed uint64, s *sim) (end func()) {
	if *recordTo == "" {
		return func(uint64, *sim) func() { return func() {} }
	}
	file, err := os.Create(*recordTo)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { file.Close() })
	return func(seed uint64, s *sim) func() {
		digest := sha256.New()
		s.transcript = json.NewEncoder(digest)
		if *only != 0 {
			s.transcript = json.NewEncoder(file)
		}
		return func() { fmt.Fprintf(file, "%d %x\n", seed, digest.Sum(nil)) }
	}
}

func (s *sim) record(step any) {
	if s.transcript == nil {
		return
	}
	if err := s.transcript.Encode(step); err != nil {
		s.fatalf("the transcript: %v", err)
	}
}
