package store

import (
	"fmt"
	"strings"
	"testing"
)

func TestFeed(t *testing.T) {
	const (
		start = `{"type":"start","format":2,"run":{"status":"running"}}`
		end   = `{"type":"end","run":{"status":"failed"}}`
		log   = `{"type":"log","log":{"text":"hello"}}`
	)
	agent := func(index int, status string) string {
		return fmt.Sprintf(`{"type":"agent","agent":{"index":%d,"status":%q}}`, index, status)
	}
	for _, c := range []struct {
		name  string
		lines []string
		want  string
	}{
		{"no file", nil, ""},
		{"a run that is going", []string{start, log, log}, "running hello hello"},
		{"a run that has ended", []string{start, end}, "failed ended"},
		{"a later view replaces an earlier", []string{start, agent(0, "running"), agent(1, "queued"), agent(0, "completed")}, "running 0:completed 1:queued"},
		{"an agent whose lines are lost", []string{start, agent(1, "running")}, "running 0:stopped 1:running"},
		{"damage is skipped", []string{start, `{"type":"lo`, "", "{}", agent(-1, "running"), agent(1<<30, "running"), log}, "running hello"},
		{"a newer format is refused", []string{`{"type":"start","format":3,"run":{}}`, log}, "error"},
	} {
		dir := runDir(t, nil)
		for _, line := range c.lines {
			must(t, dir.AppendFeed([]byte(line+"\n"), false))
		}
		feed, err := dir.Feed()
		got := string(feed.Run.Status)
		if feed.Ended {
			got += " ended"
		}
		for _, agent := range feed.Agents {
			got += fmt.Sprint(" ", agent.Index, ":", agent.Status)
		}
		for _, log := range feed.Logs {
			got += " " + log.Text
		}
		if err != nil {
			got += " error"
		}
		if strings.TrimSpace(got) != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestTheFeedGoesOnAfterATornLine(t *testing.T) {
	for before, want := range map[string]string{"": "new\n", "old\n": "old\nnew\n", "old\nto": "old\nto\nnew\n"} {
		dir := runDir(t, files{FeedFile: before})
		must(t, dir.AppendFeed([]byte("new\n"), true))
		if got, err := dir.Disk.Read(dir.File(FeedFile), 100); string(got) != want {
			t.Errorf("%q becomes %q, %v", before, got, err)
		}
	}
}
