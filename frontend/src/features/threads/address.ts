export const threadPage = (id: string) => `threads/${encodeURIComponent(id)}`;
