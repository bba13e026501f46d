package value

// Strings returns the strings that v holds at any depth, keys aside.
func Strings(v any) (texts []string) {
	Transform(v, func(leaf any) any {
		if text, ok := leaf.(string); ok {
			texts = append(texts, text)
		}
		return nil
	})
	return texts
}

// List returns texts as a value.
func List(texts []string) []any {
	list := make([]any, len(texts))
	for i, text := range texts {
		list[i] = text
	}
	return list
}
