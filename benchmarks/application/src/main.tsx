import { QueryClient, QueryClientProvider, useMutation } from "@tanstack/react-query";
import axios from "axios";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { createBrowserRouter, RouterProvider } from "react-router-dom";

function Ask() {
  const [text, setText] = useState("");
  const asking = useMutation({ mutationFn: () => axios.post("/ask", { text }) });
  return <input value={text} onChange={(event) => setText(event.target.value)} onBlur={() => asking.mutate()} />;
}

createRoot(document.body).render(
  <QueryClientProvider client={new QueryClient()}>
    <RouterProvider router={createBrowserRouter([{ path: "/", element: <Ask /> }])} />
  </QueryClientProvider>,
);
