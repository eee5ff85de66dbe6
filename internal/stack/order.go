package stack

import "cmp"

// deletionOrder maps each resource to those that the templates make CloudFormation delete right after it.
func (t *Tree) deletionOrder() map[*Resource][]*Resource {
	if t.order != nil {
		return t.order
	}
	t.order = map[*Resource][]*Resource{}
	link := func(first *Resource, then ...*Resource) { t.order[first] = append(t.order[first], then...) }
	// The deletion of a nested stack has a start, which comes before all in it, and an
	// end, which comes after. Its parent's resource stands for the start, and a copy for the end.
	ends := map[*Resource]*Resource{}
	for start, s := range t.nested {
		ends[start] = new(*start)
		link(ends[start])
		link(start, ends[start])
		link(start, s.Resources...)
	}
	for _, s := range t.Stacks {
		byLogical := map[string]*Resource{}
		for _, r := range s.Resources {
			if !r.Superseded {
				byLogical[r.Logical] = r
			}
		}
		for _, r := range byLogical {
			end := cmp.Or(ends[r], r)
			if s.ParentResource != nil {
				link(end, ends[s.ParentResource])
			}
			for _, name := range s.Template[r.Logical].Needs {
				if needed := byLogical[name]; needed != nil {
					link(end, needed)
				}
			}
		}
	}
	return t.order
}
