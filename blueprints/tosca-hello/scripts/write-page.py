import os

file = os.path.join(os.environ['folder'], 'index.txt')
with open(file, 'w') as page:
    page.write(os.environ['text'] + '\n')
