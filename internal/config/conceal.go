package config

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/json5"
)

const halfMask = "••••"

var (
	// standIn passes over the text's own bullets before one. A half mask by itself is a damaged one.
	standIn = regexp.MustCompile(`•{0,3}(` + halfMask + `[[:xdigit:]]+` + halfMask + `)|` + halfMask)
	maskRun = regexp.MustCompile(halfMask + `(•)*`)
	keyEnd  = regexp.MustCompile(`-----END [A-Z ]*PRIVATE KEY-----`)
)

// Concealed is a document's text made fit for an editor: each secret has given
// way to a stand-in, and every other byte and every line is where it was.
type Concealed struct {
	Text string
	// hidden maps each stand-in to what it replaced.
	hidden map[string]string
}

// Conceal hides the secrets in text, which need not parse, and also the known
// ones wherever they occur. tag returns hex digits that tell one secret from
// another and give nothing away.
func Conceal(text []byte, known []string, tag func(secret string) string) Concealed {
	return conceal(string(text), secretsIn(text), known, tag)
}

// Conceal is the function of that name for the document's text, which it searches only once.
func (d *Document) Conceal(known []string, tag func(secret string) string) Concealed {
	return conceal(string(d.Text), slices.Clone(d.secrets()), known, tag)
}

func conceal(src string, spans []span, known []string, tag func(secret string) string) Concealed {
	known = slices.Clone(known)
	for _, s := range spans {
		known = append(known, src[s.start:s.end], authScheme.ReplaceAllString(src[s.start:s.end], ""))
	}
	spans = append(spans, echoesIn(src, known)...)
	for _, m := range maskRun.FindAllStringIndex(src, -1) { // or Reveal would take it for a damaged stand-in
		spans = append(spans, span{m[0], m[1]})
	}
	c := Concealed{hidden: map[string]string{}}
	c.Text = replaceSpans(src, merged(spans), func(secret string) string {
		lines := strings.Split(secret, "\n")
		for i, line := range lines {
			if content := strings.TrimSuffix(line, "\r"); content != "" {
				shown := halfMask + tag(content) + halfMask
				c.hidden[shown], lines[i] = content, shown+line[len(content):]
			}
		}
		return strings.Join(lines, "\n")
	})
	return c
}

// Secrets returns what was hidden.
func (c Concealed) Secrets() []string { return slices.Collect(maps.Values(c.hidden)) }

// Reveal puts the secrets back into an edited copy of c.Text. Its error is a *Problem.
func (c Concealed) Reveal(edited string) ([]byte, error) {
	var spans []span
	for _, m := range standIn.FindAllStringSubmatchIndex(edited, -1) {
		m[0] = max(m[0], m[2])
		if _, known := c.hidden[edited[m[0]:m[1]]]; !known {
			return nil, &Problem{
				Line: 1 + strings.Count(edited[:m[0]], "\n"), Column: m[0] - strings.LastIndex(edited[:m[0]], "\n"),
				Message: "this mask stands for no secret in the document; undo the change to it, or replace all of it with the value",
			}
		}
		spans = append(spans, span{m[0], m[1]})
	}
	return []byte(replaceSpans(edited, spans, func(shown string) string { return c.hidden[shown] })), nil
}

func secretsIn(text []byte) (found []span) {
	src := string(text)
	loosely := func(start, end int) {
		// A private key is taken to run to the end of what is searched.
		for start < end {
			stop := end
			if m := keyEnd.FindStringIndex(src[start:end]); m != nil {
				stop = start + m[1]
			}
			for _, s := range looseSecrets(src[start:stop]) {
				found = append(found, span{start + s.start, start + s.end})
			}
			start = stop
		}
	}
	root, err := json5.Parse(text)
	if err != nil {
		loosely(0, len(src))
		return found
	}
	maskTree(root, "", func(n *json5.Node, masked string) {
		at := span{n.Start, n.End}
		if n.Kind == json5.String {
			at = span{n.Start + 1, n.End - 1}
		}
		// With escapes in the way, the whole string is hidden.
		if before, _, cut := strings.Cut(masked, Mask); cut && src[at.start:at.end] == n.Text && !holdsMask(n.Text) {
			at = span{at.start + len(before), at.end - len(masked) + strings.LastIndex(masked, Mask) + len(Mask)}
		}
		found = append(found, at)
	})
	for _, block := range commentBlocks(text) {
		loosely(block.start, block.end)
	}
	return found
}

// echoesIn finds the values in text, but for short ones, which turn up in ordinary words.
func echoesIn(text string, values []string) (found []span) {
	const shortest = 8
	byStart := map[string][]string{}
	var starts [256][256]bool // by its first two bytes, most of the text needs no lookup
	for _, value := range values {
		if len(value) >= shortest && !slices.Contains(byStart[value[:shortest]], value) {
			byStart[value[:shortest]], starts[value[0]][value[1]] = append(byStart[value[:shortest]], value), true
		}
	}
	for i := 0; i+shortest <= len(text); i++ {
		if !starts[text[i]][text[i+1]] {
			continue
		}
		for _, value := range byStart[text[i:i+shortest]] {
			if strings.HasPrefix(text[i:], value) {
				found = append(found, span{i, i + len(value)})
			}
		}
	}
	return found
}
