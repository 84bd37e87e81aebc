package prompts

import "github.com/opencode-weft/weft/wasm/internal/store"

// Remains tells an agent that starts over what has become of the changes that it made in an earlier run.
func Remains(remain, gone, unsure []string) string {
	out := "An earlier attempt at this task changed some files."
	if len(remain) > 0 {
		out += " Its changes are still in these, so do not make them a second time: " + someOf(remain) + "."
	}
	if len(gone) > 0 {
		out += " Some or all of its changes are gone from these: " + someOf(gone) + "."
	}
	if len(unsure) > 0 {
		out += " It was cut off while it changed these, so look at them first: " + someOf(unsure) + "."
	}
	return out
}

// someOf gives names as JSON, so that none can pass for a part of the prompt.
func someOf(files []string) string {
	const most = 200
	if len(files) > most {
		return store.JSON(files[:most]) + " and more"
	}
	return store.JSON(files)
}
