package compat

import (
	"github.com/dop251/goja"
	"github.com/nlnwa/whatwg-url/url"
)

var urlSetters = map[string]func(*url.Url, string){
	"protocol": (*url.Url).SetProtocol, "username": (*url.Url).SetUsername, "password": (*url.Url).SetPassword,
	"host": (*url.Url).SetHost, "hostname": (*url.Url).SetHostname, "port": (*url.Url).SetPort,
	"pathname": (*url.Url).SetPathname, "search": (*url.Url).SetSearch, "hash": (*url.Url).SetHash,
}

// parseURL takes (text, base, part, value) and gives the URL's parts, after setting
// one if it is named. It gives null for an invalid URL.
func (r *Realm) parseURL(call goja.FunctionCall) goja.Value {
	parse := url.Parse
	if base := call.Argument(1); !goja.IsUndefined(base) {
		parsed, err := url.Parse(base.String())
		if err != nil {
			return goja.Null()
		}
		parse = parsed.Parse
	}
	u, err := parse(call.Argument(0).String())
	if err != nil {
		return goja.Null()
	}
	if set := urlSetters[call.Argument(2).String()]; set != nil {
		set(u, call.Argument(3).String())
	}
	parts := r.CreateObject(nil)
	for name, value := range map[string]string{
		"href": u.Href(false), "protocol": u.Protocol(), "username": u.Username(), "password": u.Password(), "host": u.Host(),
		"hostname": u.Hostname(), "port": u.Port(), "pathname": u.Pathname(), "search": u.Search(), "hash": u.Hash(),
	} {
		Must(parts.Set(name, value))
	}
	return parts
}
