package config

import (
	"slices"

	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
)

func unknownOf(entry *json5.Node) []setting {
	return slices.DeleteFunc(settingsOf(entry), func(s setting) bool { return s.key != "" })
}

// PutUnknown gives a saved server the unknown keys of an entry as it was written,
// which Entry cannot carry. If whole, its other unknown keys go.
func PutUnknown(text []byte, name string, written []byte, whole bool) ([]byte, error) {
	given, err := parseObject(written)
	if err != nil {
		return nil, err
	}
	return edit(text, func(root *json5.Node) error {
		saved := member(root.Get("mcp", "servers"), name)
		for _, s := range unknownOf(saved) {
			if whole && given.Get(s.path()...) == nil {
				saved.Remove(s.path()...)
			}
		}
		for _, s := range unknownOf(given) {
			old := saved.Get(s.path()...)
			switch {
			case old != nil && (old.Equal(s.node) || maskedNode(old).Equal(s.node)):
			case holdsMask(string(s.node.JSON())), !maskedNode(s.node).Equal(s.node):
				return fault.Field(s.spelling(), "%s is not a known key, and seems to hold a secret; give that in env or headers, or as a reference", s.spelling())
			default:
				if err := saved.Put(s.path(), s.node); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// maskedNode returns a member of an entry as it is shown.
func maskedNode(n *json5.Node) *json5.Node {
	alone := &json5.Node{Kind: json5.Object, Children: []*json5.Node{n}}
	shown, _ := json5.Parse(MaskText(alone.JSON())) // masking keeps the syntax
	return shown.Get(n.Key)
}
