package config

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"mcpconsole/internal/json5"
)

const quotedText = `"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?`

var (
	// looseString matches a quoted string, with the key or the flag before it.
	looseString = regexp.MustCompile(`(?:["']?([\w.-]+)["']?\s*:\s*|["'](-[\w-]{3,})["'][\s,/]*)(` + quotedText + `)`)
	looseLine   = regexp.MustCompile(`["']([A-Z][\w-]*)(?:=|: )([^"'\n]+)`)
	// looseOption matches a quoted --option=value, whose value runs to the closing quote.
	looseOption = regexp.MustCompile(`"-[\w-]+=(?:[^"\\\n]|\\.)+|'-[\w-]+=(?:[^'\\\n]|\\.)+`)
	anyMention  = regexp.MustCompile(`\$\{[^}]*\}`)
)

// MaskText returns a document with its literal secrets masked, also those in
// comments. Text that does not parse is masked by its looks alone.
func MaskText(text []byte) []byte {
	src := string(text)
	root, err := json5.Parse(text)
	if err != nil {
		return []byte(maskLoose(src))
	}
	var spans []span
	var echoes []string // a comment may repeat a secret that is in use
	replacements := map[int]string{}
	maskTree(root, "", func(n *json5.Node, masked string) {
		spans = append(spans, span{n.Start, n.End})
		replacements[n.Start] = string((&json5.Node{Kind: json5.String, Text: masked}).JSON())
		if len(n.Text) >= 8 {
			echoes = append(echoes, n.Text, masked)
		}
	})
	known := strings.NewReplacer(echoes...)
	for _, c := range commentBlocks(text) {
		spans = append(spans, c)
		replacements[c.start] = known.Replace(maskLoose(src[c.start:c.end]))
	}
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	next := -1
	return []byte(replaceSpans(src, spans, func(string) string {
		next++
		return replacements[spans[next].start]
	}))
}

// commentBlocks joins neighbouring comments, as a flag and its value may be on two lines.
func commentBlocks(text []byte) []span {
	var blocks []span
	for _, c := range json5.Comments(text) {
		if last := len(blocks) - 1; last >= 0 && len(bytes.TrimSpace(text[blocks[last].end:c[0]])) == 0 {
			blocks[last].end = c[1]
		} else {
			blocks = append(blocks, span{c[0], c[1]})
		}
	}
	return blocks
}

// maskTree calls found for each value below n that holds a literal secret. It
// goes by keys alone, so it also covers held entries and unknown sections.
func maskTree(n *json5.Node, parentKey string, found func(n *json5.Node, masked string)) {
	holdsValues := isValueList(n.Key) || n.Kind == json5.Object && parentKey == "env"
	previous := ""
	for _, child := range n.Children {
		s, label := slot{name: child.Key, value: child.Text}, ""
		switch {
		case child.Kind >= json5.Array:
			maskTree(child, n.Key, found)
			continue
		case holdsValues && n.Kind == json5.Array, isValueList(child.Key):
			cut := strings.IndexAny(s.value, "=:") + 1
			s.role, s.value = roleValue, strings.TrimLeft(s.value[cut:], " ")
			label = child.Text[:len(child.Text)-len(s.value)]
			s.name = strings.TrimRight(label, "=: ")
		case holdsValues:
			s.role = roleValue
		case n.Kind == json5.Array:
			s.role, s.name = roleArgument, previous
		case fold(child.Key) == "clientsecret":
			s.role = roleSecret
		case spellings[child.Key].key != "": // clientKey is a path, and auth a method
			s.name = ""
		}
		previous = child.Text
		if masked := label + s.masked(); masked != child.Text && child.Kind != json5.Null {
			found(child, masked)
		}
	}
}

// valueLists includes misspellings, which hold an entry but not its secrets any less.
var valueLists = []string{"env", "environment", "environmentVariables", "headers", "httpHeaders"}

func isValueList(key string) bool { return Nearest(key, valueLists) != "" }

func maskLoose(text string) string { return replaceSpans(text, looseSecrets(text), toMask) }

// looseSecrets finds the secrets in text of no known structure, and errs toward hiding.
func looseSecrets(text string) []span {
	hidden := text
	if strings.Contains(text, "${") {
		hidden = anyMention.ReplaceAllStringFunc(text, func(ref string) string {
			_, fallback, _ := strings.Cut(ref, ":-")
			return strings.Repeat("\x00", len(ref)-len(fallback)) + strings.Replace(fallback, "}", "\x00", 1)
		})
	}
	found := append(findCredentials(hidden), randomWords(hidden, 0, len(hidden))...)
	found = slices.DeleteFunc(found, func(s span) bool { return strings.Contains(hidden[s.start:s.end], "\x00") })
	for s := range statements(text) {
		if mayQuoteAValue(text[s.start:s.end]) {
			found = append(found, quotedSecrets(text[s.start:s.end], s.start)...)
		}
	}
	return merged(found)
}

// mayQuoteAValue is true of all that looseString, looseOption or looseLine matches.
func mayQuoteAValue(text string) bool {
	return strings.ContainsAny(text, `"'`) && (strings.ContainsAny(text, ":=") || strings.Contains(text, `"-`) || strings.Contains(text, "'-"))
}

// quotedSecrets finds the secrets among the quoted values of a text that starts at offset.
func quotedSecrets(text string, offset int) (found []span) {
	add := func(s slot, start int) {
		for _, secret := range s.literalSecrets() {
			found = append(found, span{offset + start + secret.start, offset + start + secret.end})
		}
	}
	for _, m := range looseString.FindAllStringSubmatchIndex(text, -1) {
		s := slot{role: roleValue, value: strings.TrimSuffix(text[m[6]+1:m[7]], text[m[6]:m[6]+1])}
		if m[2] < 0 {
			s.role, s.name = roleArgument, text[m[4]:m[5]]
		} else if s.name = text[m[2]:m[3]]; spellings[s.name].key != "" {
			continue
		}
		add(s, m[6]+1)
	}
	for _, m := range looseOption.FindAllStringIndex(text, -1) {
		add(slot{role: roleArgument, value: text[m[0]+1 : m[1]]}, m[0]+1)
	}
	for _, m := range looseLine.FindAllStringSubmatchIndex(text, -1) {
		add(slot{role: roleValue, name: text[m[2]:m[3]], value: text[m[4]:m[5]]}, m[4])
	}
	return found
}
