// A place is what follows the # of an address: #/SECTION/ID/TAB?SETTINGS.

export function place() {
  const [, route, settings] = location.hash.match(/^#?([^?]*)\??(.*)$/);
  return { parts: route.split('/').filter(Boolean).map(decodeURIComponent), route, settings: new URLSearchParams(settings) };
}

// note keeps settings in the address, so that Back, a reload and a copied link return to them.
export function note(changes) {
  const { route, settings } = place();
  for (const [name, value] of Object.entries(changes)) {
    if (value) settings.set(name, value);
    else settings.delete(name);
  }
  history.replaceState(history.state, '', `#${route}${settings.size > 0 ? `?${settings}` : ''}`);
}
