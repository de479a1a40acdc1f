import {
  keepPreviousData,
  QueryCache,
  QueryClient,
  useInfiniteQuery,
  useMutation,
  useQuery,
} from "@tanstack/react-query";
import { useMemo } from "react";
import { useProject } from "@/lib/project";
import type { Params } from "@/lib/url";
import { ApiError, request, type Method, type Paged } from "./client";

const mayPass = (error: Error) => error instanceof ApiError && (error.status === 0 || error.status >= 500);

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    // The login may have ended. If so, the shell goes to the login page.
    onError: (error, query) => {
      const refused = error instanceof ApiError && error.status === 401;
      if (refused && query.queryKey[0] !== "me") void queryClient.invalidateQueries({ queryKey: ["me"] });
    },
  }),
  defaultOptions: {
    // The server may well be on this machine, so the browser's idea of "offline" means nothing.
    queries: { networkMode: "always", retry: (failures, error) => failures < 2 && mayPass(error) },
    mutations: { networkMode: "always" },
  },
});

export type ReadOptions = {
  /** Topics of the live feed that make this stale: "traces", `trace:${id}`, or one that an app announces. */
  live?: string[];
  /** The least time between two such refreshes. */
  everyMs?: number | ((data: unknown) => number);
  /** For what changes with no announcement. */
  pollMs?: number;
  enabled?: boolean;
  /** Fetched once, and forgotten when no longer shown. */
  fixed?: boolean;
  /** Fetches again when this changes. */
  version?: string;
  /** Shows the last answer while one for new parameters loads. */
  keepPrevious?: boolean;
};

const shared = ({ live, everyMs, pollMs, enabled, fixed }: ReadOptions) => ({
  meta: { live, everyMs },
  refetchInterval: pollMs,
  enabled,
  ...(fixed && { staleTime: Infinity, gcTime: 0 }),
});

/** A path that starts with "/" is from the server's root; any other is under the open project's API. */
export function useApiUrl() {
  const { api } = useProject();
  return (path: string) => (path.startsWith("/") ? path : `${api}/${path}`);
}

export function useApi<Reply>(path: string, params: Params = {}, options: ReadOptions = {}) {
  const url = useApiUrl()(path);
  return useQuery({
    queryKey: [url, params, options.version],
    queryFn: ({ signal }) => request<Reply>(url, { params, signal }),
    placeholderData: options.keepPrevious ? keepPreviousData : undefined,
    ...shared(options),
  });
}

/** A list that follows `next`. `rows` holds every page fetched so far. */
export function useList<Row>(path: string, params: Params = {}, options: ReadOptions = {}) {
  const url = useApiUrl()(path);
  const query = useInfiniteQuery({
    queryKey: [url, params, "pages"],
    queryFn: ({ pageParam, signal }) =>
      request<Paged<Row>>(url + pageParam, { params: pageParam ? {} : params, signal }),
    initialPageParam: "",
    // Only the query string: behind a proxy the server may not know its public address.
    getNextPageParam: (page) => (page.next ? new URL(page.next, location.href).search : null),
    placeholderData: options.keepPrevious ? keepPreviousData : undefined,
    ...shared(options),
  });
  const rows = useMemo(() => query.data?.pages.flatMap((page) => page.results) ?? [], [query.data]);
  return { ...query, rows };
}

/** A write. What is on screen is fetched again afterwards. A function as `path` takes `mutate`'s argument. */
export function useAction<Body = void, Reply = unknown>(method: Method, path: string | ((body: Body) => string)) {
  const urlOf = useApiUrl();
  return useMutation<Reply, ApiError, Body>({
    mutationFn: (body) =>
      request<Reply>(urlOf(typeof path === "string" ? path : path(body)), {
        method,
        body: method === "DELETE" ? undefined : body,
      }),
    onSuccess: () => void queryClient.invalidateQueries(),
  });
}
