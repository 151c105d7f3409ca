package foreign

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"

	"mcpconsole/internal/config"
	"mcpconsole/internal/fault"
	"mcpconsole/internal/json5"
)

const maxIncludes = 100

// includable are the sections that an import reads.
var includable = []string{"mcp", "tools", "agents", "env", "secrets"}

// includer puts included files in their places.
type includer struct {
	// open returns a file by its path.
	open  func(path string) (File, error)
	count int
}

// expand resolves the includes in n, which is part of the file named from.
func (in *includer) expand(n *json5.Node, from string, top bool) error {
	named := take(n, config.IncludeKey)
	for _, child := range n.Children {
		if !top || slices.Contains(includable, child.Key) {
			if err := in.expand(child, from, false); err != nil {
				return err
			}
		}
	}
	if named == nil {
		return nil
	}
	names, whole := named.Children, &json5.Node{Kind: json5.Object}
	if named.Kind != json5.Array {
		names = []*json5.Node{named}
	}
	for _, name := range names {
		part, path, err := in.read(name.Text, from)
		if err != nil {
			return fault.New(fault.Invalid, "%s %q: %w", config.IncludeKey, name.Text, err)
		} else if err := in.expand(part, path, top); err != nil {
			return err
		}
		mergeInto(whole, part)
	}
	if len(n.Children) > 0 {
		mergeInto(whole, n)
	}
	n.Kind, n.Text, n.Children = whole.Kind, whole.Text, whole.Children
	return nil
}

func (in *includer) read(name, from string) (part *json5.Node, path string, err error) {
	path = filepath.Clean(name)
	if in.count++; in.count > maxIncludes {
		return nil, path, fmt.Errorf("the files include each other, or more than the limit of %d", maxIncludes)
	} else if !filepath.IsAbs(path) {
		path = filepath.Join(filepath.Dir(from), path)
	}
	file, err := in.open(path)
	if err == nil {
		part, err = json5.Parse([]byte(tidy(file.Text)))
	}
	return part, path, err
}

// mergeInto joins objects and lists, and lets any other value replace the earlier one.
func mergeInto(base, over *json5.Node) {
	if base.Kind != over.Kind || over.Kind < json5.Array {
		base.Kind, base.Text, base.Children = over.Kind, over.Text, over.Children
		return
	}
	for _, n := range over.Children {
		if under := base.Get(n.Key); under != nil && over.Kind == json5.Object {
			mergeInto(under, n)
		} else {
			base.Children = append(base.Children, n)
		}
	}
}

// include resolves a file's includes from those that came with it. Without one, rules would be missed.
func (f File) include(root *json5.Node) error {
	in := includer{open: func(path string) (File, error) {
		if i := slices.IndexFunc(f.Included, func(other File) bool { return other.Name == path }); i >= 0 {
			return f.Included[i], nil
		}
		return File{}, errors.New("that file did not come with this one; keep it below the same folder, and give `console mcp import` this one's path")
	}}
	return in.expand(root, f.Name, true)
}

// loadIncluded reads the files that f includes, from its own folder and below. Read reports what is wrong with them.
func (f *File) loadIncluded() {
	in := includer{open: func(path string) (File, error) {
		if below, err := filepath.Rel(filepath.Dir(f.Name), path); err != nil || !filepath.IsLocal(below) {
			return File{}, fs.ErrPermission
		}
		file, err := load(path)
		if err == nil {
			f.Included = append(f.Included, file)
		}
		return file, err
	}}
	if root, err := parse(*f); err == nil {
		_ = in.expand(root, f.Name, true)
	}
}
