import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";

const openai = new OpenAI();
const anthropic = new Anthropic();

export async function embed(input: string) {
  const { data } = await openai.embeddings.create({ model: "text-embedding-3-small", input });
  return data[0].embedding;
}

export function answer(question: string, notes: unknown[]) {
  return anthropic.messages.create({
    model: "claude-3-5-haiku-latest",
    max_tokens: 1024,
    system: JSON.stringify(notes),
    messages: [{ role: "user", content: question }],
  });
}
