package choose

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	word = regexp.MustCompile(`[a-z0-9]+`)
	date = regexp.MustCompile(`\b20\d{6}\b`)
	// Bedrock writes region.vendor.model-v1:0, and Vertex model@date.
	bedrockPrefix = regexp.MustCompile(`^(?:([a-z-]+)\.)?(?:anthropic|amazon|meta|mistral|cohere|openai|qwen|deepseek)\.`)
	revision      = regexp.MustCompile(`(-v\d+)?@.*$|-v\d+:\w+$`)
	bareRevision  = regexp.MustCompile(`-v1$`)
)

// words splits a model id, so that claude-opus-4.5 equals claude-opus-4-5. It
// leaves out a region, a revision, and a release date with what follows it.
func words(id string) []string {
	id = revision.ReplaceAllString(strings.ToLower(id), "")
	if prefix := bedrockPrefix.FindStringSubmatch(id); prefix != nil {
		id = bareRevision.ReplaceAllString(strings.TrimPrefix(id, prefix[1]+"."), "")
	}
	if at := date.FindStringIndex(id); at != nil {
		id = id[:at[0]]
	}
	return word.FindAllString(id, 32)
}

func dateOf(id string) string { return date.FindString(id) }

func regionOf(id string) string {
	if prefix := bedrockPrefix.FindStringSubmatch(id); prefix != nil {
		return prefix[1]
	}
	return ""
}

// nearness ranks a model by its region. 0 is another than the session's, which the account may
// not reach, or may not send its data to. opencode gives an id without one the configured region.
func nearness(id, session string) int {
	switch region := regionOf(id); {
	case region == regionOf(session):
		return 3
	case region == "":
		return 2
	case region == "global" && regionOf(session) == "":
		return 1
	}
	return 0
}

// hasWords reports whether the words of part occur in id, in a row.
func hasWords(id, part string) bool {
	wanted := words(part)
	return len(wanted) > 0 && strings.Contains(" "+strings.Join(words(id), " ")+" ", " "+strings.Join(wanted, " ")+" ")
}

func version(id string) []int {
	var numbers []int
	for _, part := range words(id) {
		if n, err := strconv.Atoi(part); err == nil {
			numbers = append(numbers, n)
		}
	}
	return numbers
}

// sameRelease reports whether id is the model asked for, give or take a vendor's prefix and a date.
func sameRelease(id, asked string) bool {
	have, want := words(id), words(asked)
	if bedrockPrefix.MatchString(asked) {
		want = want[1:]
	}
	return len(want) > 0 && len(have) >= len(want) && slices.Equal(have[len(have)-len(want):], want)
}
