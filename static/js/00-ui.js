// Datastar expressions call into this object. The file sorts first, because
// the others, which share its scope, add to it.
const ui = (window.ui = {});

const byId = (id) => document.getElementById(id);
