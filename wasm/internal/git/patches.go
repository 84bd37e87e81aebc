package git

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Patches are read in batches, so that neither a huge file nor a great many fill the memory or a command line.
const (
	batchBytes = 4 << 20
	batchFiles = 200
	maxBatches = 16
	// minifiedLine is the mean length of a patch's lines above which no person wrote it.
	minifiedLine = 500
)

// generatedName has a twin in catalog/bundled/deep-review.js.
var generatedName = regexp.MustCompile(`(?i)(^|/)(node_modules/.*|(package-lock|npm-shrinkwrap)\.json|pnpm-lock\.yaml|go(\.work)?\.sum|package\.resolved)$|` +
	`\.(lock|lockb|lockfile|lock\.(json|hcl)|min\.(js|mjs|css)|(js|mjs|css)\.map)$`)

// filePatch is one changed file of a comparison.
type filePatch struct {
	Cut
	paths []string // both, if it was moved
	most  int      // about the most bytes that its patch can have
	patch string   // "" unless fetched
	whole bool
}

// files lists what has changed and is not hidden.
func (c *comparison) files() (files []*filePatch, err error) {
	out, err := c.main.Git(c.args([]string{"--numstat", "-z"}, ".")...)
	if err != nil {
		return nil, err
	}
	for fields := out.Fields(); len(fields) > 0; fields = fields[1:] {
		added, rest, _ := strings.Cut(fields[0], "\t")
		deleted, path, _ := strings.Cut(rest, "\t")
		f := &filePatch{paths: []string{path}}
		if path == "" && len(fields) > 2 {
			f.paths, fields = fields[1:3], fields[2:]
		}
		f.Path = f.paths[len(f.paths)-1]
		f.Added, _ = strconv.Atoi(added) // a binary file has "-"
		f.Deleted, _ = strconv.Atoi(deleted)
		files = append(files, f)
	}
	if err := c.markGenerated(files); err != nil {
		return nil, err
	}
	return files, c.measure(files)
}

// markGenerated goes by the attribute linguist-generated, and where that says nothing by the name.
func (c *comparison) markGenerated(files []*filePatch) error {
	var paths strings.Builder
	for _, f := range files {
		paths.WriteString(f.Path + "\x00")
	}
	out, err := c.main.Run(Command{Args: []string{"check-attr", "-z", "--stdin", "linguist-generated"}, Stdin: paths.String()})
	said := map[string]string{}
	for record := range slices.Chunk(strings.Split(out.Text, "\x00"), 3) {
		said[record[0]] = record[len(record)-1]
	}
	for _, f := range files {
		value := said[f.Path]
		f.Generated = value == "set" || value == "true" || value == "unspecified" && generatedName.MatchString(f.Path)
	}
	return err
}

func (c *comparison) measure(files []*filePatch) error {
	var request strings.Builder
	var owners []string
	for _, change := range c.changes {
		for _, entry := range []Entry{change.Old, change.New} {
			if !entry.Absent() && entry.Mode != ModeSubmodule {
				request.WriteString(entry.ID + "\n")
				owners = append(owners, change.Path)
			}
		}
	}
	out, err := c.main.Run(Command{Args: []string{"cat-file", "--batch-check=%(objectsize)"}, Stdin: request.String()})
	sizes := map[string]int{}
	for i, line := range strings.SplitN(out.Text, "\n", len(owners)) {
		size, _ := strconv.Atoi(strings.TrimSpace(line))
		sizes[owners[i]] += size
	}
	for _, f := range files {
		for _, path := range f.paths {
			f.most += 2*sizes[path] + 1000 // a sign before each line, and the header
		}
	}
	return err
}

// fetch reads the patches that are the likeliest to be shown, until they would fill the diff.
func (c *comparison) fetch(files []*filePatch) error {
	slices.SortStableFunc(files, func(a, b *filePatch) int {
		return cmp.Or(falseFirst(a.Generated, b.Generated), a.Added+a.Deleted-b.Added-b.Deleted)
	})
	filled := 0
	for batches := 0; len(files) > 0 && filled < c.limit && batches < maxBatches; batches++ {
		count, most := 1, files[0].most
		for ; count < min(len(files), batchFiles) && most+files[count].most <= batchBytes; count++ {
			most += files[count].most
		}
		if err := c.fetchBatch(files[:count]); err != nil {
			return err
		}
		for _, f := range files[:count] {
			if f.whole && !f.Generated && len(f.patch) < c.limit/4 {
				filled += len(f.patch)
			}
		}
		files = files[count:]
	}
	return nil
}

func (c *comparison) fetchBatch(batch []*filePatch) error {
	var pathspecs []string
	for _, f := range batch {
		for _, path := range f.paths {
			pathspecs = append(pathspecs, ":(literal)"+path)
		}
	}
	limit := batchBytes
	if len(batch) == 1 {
		limit = c.limit
	}
	text, whole, err := c.patch(limit, pathspecs...)
	patches, last := byFile(text)
	for _, f := range batch {
		patch := patches[f.Path]
		f.Generated = f.Generated || len(patch) > minifiedLine*strings.Count(patch, "\n")
		f.whole = patch != "" && len(patch) <= c.limit && (whole || f.Path != last)
		f.patch = strings.Clone(firstLines(patch, c.limit))
	}
	return err
}

const patchHeader = "diff --git "

// byFile splits a patch by the paths that the files now have. One that became a link has two parts.
func byFile(text string) (patches map[string]string, last string) {
	patches = map[string]string{}
	for strings.HasPrefix(text, patchHeader) {
		end := cmp.Or(strings.Index(text, "\n"+patchHeader)+1, len(text))
		last = patchedPath(text[:end])
		patches[last], text = patches[last]+text[:end], text[end:]
	}
	return patches, last
}

func patchedPath(patch string) string {
	firstLine := func(text string) string { line, _, _ := strings.Cut(text, "\n"); return line }
	unquote := func(name string) string {
		if plain, err := strconv.Unquote(name); err == nil && name[0] == '"' {
			return plain
		}
		return name
	}
	if _, rest, moved := strings.Cut(patch, "\nrename to "); moved {
		return unquote(firstLine(rest))
	}
	names := firstLine(patch[len(patchHeader):]) // the same one twice
	return strings.TrimPrefix(unquote(names[(len(names)+1)/2:]), "b/")
}
